"""The sections of the system prompt that every harness adds to the agent's soul."""

from collections.abc import Callable, Sequence

from agent_runtime.agent_folder import Skill

# Every agent gets this, with or without upstreams, since the check reads every answer.
FIGURES = """\
# Figures

Each number in your answer is checked before the user relies on it. Give only numbers that are \
values in a tool result, or that the user wrote. Compute sums, shares and conversions with a tool. \
An answer with any other number is withdrawn.

A service may describe its result in a receipt, which the user sees as a card. Its id, such as r1, \
is in the command's output or the Mothership-Receipt response header. Cite each figure of a \
receipt as a Markdown link around the number alone, [NUMBER](receipt:ID#NAME), and say what it \
counts as its label does. Never make up an id or a name."""


def skill_sections(
    skills: Sequence[Skill], heading: str, entry: Callable[[Skill], str]
) -> list[str]:
    """Return a list of the skills to read when needed, then the text of those in the prompt.

    Harnesses read a skill in different ways, so each gives the list's `heading` and `entry`.
    """
    entries = [entry(skill) for skill in skills if not skill.in_prompt]
    listing = ["\n".join([heading, *entries])] if entries else []
    return [*listing, *(_in_full(skill) for skill in skills if skill.in_prompt)]


def _in_full(skill: Skill) -> str:
    return (
        f"# The skill {skill.name}\n\n{skill.description}\n\n"
        f"This is all of {skill.folder}/SKILL.md, so do not read it again.\n\n"
        f"<skill>\n{skill.instructions}\n</skill>"
    )
