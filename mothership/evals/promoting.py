"""Promotes a profile: tries it as a candidate, and then updates the live profile to match."""

import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path

import jwt
import yaml

from mothership.agents import Manifest
from mothership.errors import Conflict, SandboxFailed, SetupError
from mothership.evals import candidates, ownership
from mothership.evals.results import Results
from mothership.evals.trials import Examiner
from mothership.resources import Evaluation
from mothership.sandboxes.kube_api import ApiRefusal, Json, KubeApi, ignoring
from mothership.sandboxes.objects import PROFILE, parse_profile

FIELD_MANAGER = "mothership-promote"
WRITE_ATTEMPTS = 20

# What `kubectl get -o yaml` prints about one stored object. None of it belongs in a file to apply.
STORED_METADATA = {"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"}
STORED_ANNOTATIONS = (
    "kubectl.kubernetes.io/last-applied-configuration",
    "meta.helm.sh/",
    "argocd.argoproj.io/tracking-id",
    ownership.FROM_VALUES,
    ownership.PROMOTED,
)


@dataclass(frozen=True)
class Promotion:
    api: KubeApi
    candidate: Manifest
    live: Json | None
    """As it was before the evaluation. If its spec changes meanwhile, the promotion fails."""

    @classmethod
    async def begin(cls, api: KubeApi, candidate: Manifest) -> "Promotion":
        return cls(api, candidate, await api.get(PROFILE, candidate.metadata.name))

    def check_that_it_would_last(self) -> None:
        """Refuse to change a profile that a GitOps tool would change back."""
        tool = ownership.syncing_tool(self.live) if self.live else None
        if tool:
            raise SetupError(
                f"{tool} manages {self.candidate.metadata.name}, and its next sync would undo a"
                " promotion. Use --write FILE, and commit what that file holds."
            )

    @contextlib.asynccontextmanager
    async def on_trial(self, examiner: Examiner) -> AsyncIterator[Json]:
        """Yield a copy of the candidate that only the suite's users can see."""
        tokens = [await examiner.sign_in(user) for user in examiner.suite.users]
        users = [jwt.decode(each, options={"verify_signature": False})["sub"] for each in tokens]
        spec = self._spec() | {"evaluators": users}
        async with candidates.candidate_of(self.api, self.candidate.metadata.name, spec) as tried:
            yield tried

    async def apply(self, tried: Json, results: Results) -> None:
        """Make the live profile what was tried."""
        try:
            await self._store(_promoted_spec(tried, self._record(results)))
        except ApiRefusal as refusal:
            raise self._not_changed(refusal.explanation) from None

    def write(self, tried: Json, results: Results, path: Path) -> None:
        """Write the profile that passed, as a file that kubectl can apply."""
        record, metadata = self._record(results), self._own_metadata()
        if self.live:
            listed = ownership.promoted_fields(self.live, _promoted_spec(tried, record))
            metadata["annotations"] = metadata.get("annotations", {}) | listed
        manifest = PROFILE.manifest(metadata, spec=self._spec() | {"evaluation": record})
        partial = path.with_name(f".{path.name}.partial")
        partial.write_text(yaml.safe_dump(manifest, sort_keys=False, allow_unicode=True), "utf-8")
        partial.replace(path)

    @candidates.through_outages
    async def _store(self, spec: Json) -> None:
        """Write the spec, unless somebody has changed the live profile's since the start.

        The pool's status changes `resourceVersion` at every claim, so that only guards the moment
        between reading and writing. `generation` counts changes to the spec, and `uid` tells a
        profile from a later one of the same name.
        """
        name = self.candidate.metadata.name
        for _ in range(WRITE_ATTEMPTS):
            current = await self.api.get(PROFILE, name)
            if _edition(current) != _edition(self.live):
                if current and _is_result_of(current, spec):
                    return  # An attempt whose answer was lost has written it.
                raise self._not_changed("somebody else changed it during the evaluation.")
            with ignoring("Conflict", "AlreadyExists"):
                if current:
                    changed = ownership.changed_to(current, spec)
                    await self.api.replace(PROFILE, name, changed, manager=FIELD_MANAGER)
                else:
                    await self.api.create(PROFILE, PROFILE.manifest({"name": name}, spec=spec))
                return
        raise self._not_changed(f"each of {WRITE_ATTEMPTS} writes met another one.")

    def _not_changed(self, reason: str) -> Conflict:
        name = self.candidate.metadata.name
        return Conflict(f"The candidate passed, but {name} was not changed: {reason}")

    def _own_metadata(self) -> Json:
        """Return the file's metadata, without what a cluster had added to it."""
        given = self.candidate.metadata.model_dump(mode="json", exclude=STORED_METADATA)
        annotations = {}
        for key, value in (given.pop("annotations", None) or {}).items():
            if not key.startswith(STORED_ANNOTATIONS):
                annotations[key] = value
        metadata = {"namespace": self.api.namespace} | given
        return metadata | {"annotations": annotations} if annotations else metadata

    def _spec(self) -> Json:
        """Return the file's spec, without what an earlier evaluation left in it."""
        own = {"evaluation", "evaluators"}
        return self.candidate.spec.model_dump(mode="json", exclude_unset=True, exclude=own)

    def _record(self, results: Results) -> Json:
        """Return the profile's `evaluation` for these results."""
        spec, subject = self.candidate.spec, results.subject
        seen = subject.model_dump(exclude={"agent"})
        if any(getattr(spec, field) != value for field, value in seen.items()):
            raise Conflict("What was evaluated is not the candidate. Nothing was changed.")
        record = Evaluation(
            image=spec.image,
            model=spec.model,
            harness=spec.harness,
            acp=spec.acp,
            routing=spec.routing,
            at=results.started_at,
        )
        return record.model_dump(mode="json", exclude_defaults=True)


def _promoted_spec(tried: Json, record: Json) -> Json:
    """Return the spec to go live. Like the live one, it has the API server's defaults."""
    spec = {name: value for name, value in tried["spec"].items() if name != "evaluators"}
    return spec | {"evaluation": record}


def _edition(profile: Json | None) -> tuple[str, int] | None:
    return (profile["metadata"]["uid"], profile["metadata"]["generation"]) if profile else None


def _is_result_of(profile: Json, spec: Json) -> bool:
    """Say whether the profile has this spec, with the record of this very evaluation."""
    try:
        return parse_profile(profile) == parse_profile(profile | {"spec": spec})
    except SandboxFailed:
        return False
