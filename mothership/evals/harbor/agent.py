"""Harbor's agent. It scores too, because exact checks need the conversation to be still open."""

import importlib.metadata
import json

from harbor.agents.base import BaseAgent
from harbor.agents.capabilities import AgentCapabilities
from harbor.agents.options import AgentOptions
from harbor.environments.base import BaseEnvironment
from harbor.models.agent.context import AgentContext

from mothership.evals.harbor import exporting, trajectories, verifier
from mothership.evals.harbor.target import Target


class MothershipOptions(Target, AgentOptions):
    pass


class MothershipAgent(BaseAgent):
    capabilities = AgentCapabilities(atif=True)
    options_model = MothershipOptions
    options: MothershipOptions

    @staticmethod
    def name() -> str:
        return "mothership"

    def version(self) -> str:
        return importlib.metadata.version("mothership")

    async def setup(self, environment: BaseEnvironment) -> None:
        """Do nothing. Harbor would leave a failed setup out of its mean."""

    async def run(
        self, instruction: str, environment: BaseEnvironment, context: AgentContext
    ) -> None:
        """Run one trial. A crash is recorded, not raised, so Harbor's retries cannot hide it."""
        task = environment.environment_dir.parent
        exporting.require_current(self.options.suite, task)
        if instruction != exporting.instruction(self.options.suite, task.name):
            raise exporting.StaleTask(task.name)
        async with self.options.examining() as examiner:
            plan = await examiner.plan(repeats=1)
            trial = await examiner.trial(task.name)
        verifier.write_trial(trial, self.logs_dir)
        context.n_input_tokens, context.n_output_tokens = trial.input_tokens, trial.output_tokens
        context.metadata = {"faults": trial.faults, "caveat": plan.caveat}
        trajectory = trajectories.of(trial, plan, self.version(), self.session_id)
        text = json.dumps(trajectory.to_json_dict(), indent=1)
        (self.logs_dir / "trajectory.json").write_text(text, encoding="utf-8")
