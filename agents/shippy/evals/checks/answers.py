"""Checks of an answer's figures, against the reference's."""

import re
from dataclasses import dataclass
from typing import ClassVar

from mothership.evals import Scene, Verdict

from . import mentions
from .claims import NOUNS, NUMBER, Answer, Claim, Quantity
from .comparing import Scope
from .mentions import has
from .reference import Json, Question, Reference, Unmeasurable
from .results import SearchResult, card_links, open_link, search_results
from .subjects import Naming, Subject
from .wording import plain

COUNTED: dict[str, Quantity] = {"events": "events", "vessels": "vessels", "tracks": "positions"}
"""What the `count` of each resource counts."""
FIELDS: dict[str, Quantity] = {"vessels": "vessels", "hours": "hours", "distance_nm": "distance"}
"""The other figures of an aggregate. Receipts use the same names."""

# With these, a number is about some of the records, or is not from the result at all.
PART = re.compile(
    r"\b(?:of (?:them|these|those|which|whom)|each|average|mean|median|per|between|most|least"
    r"|(?!nearest|interest|west)\w{3,}est|than|or (?:more|less|fewer)|another|other|rest|remaining"
    r"|latest|first|lasted|lasting|partly|outside|inferred|suspect|silent|assumed|old|ago|after"
    r"|de (?:ell[oa]s|l[oa]s cuales|es[oa]s|est[oa]s)|cada|promedio|media|mediana|entre|mas|menos"
    r"|mayor|menor|otr[oa]s?|resto|restantes?|ultim[oa]s?|primer[oa]?s?|duro|duraron|fuera|hace"
    r"|infer\w+|infier\w+|sospechos\w+|antiguedad|file|archivo|txt)\b"
    rf"|\b(?:last|past|next|every) {NUMBER}|{NUMBER} (?:of|de) (?:the |l[oa]s )?{NUMBER}"
)
LOWER_BOUND = re.compile(r"\b(?:at least|al menos|por lo menos)\b")
# An offer of more, or a word on what the data covers, may name any period or area.
ASIDE = re.compile(
    r"\?$|\b(?:i can |i could |if you|(?<!no )puedo|podria|si (?:lo )?(?:quier|dese))"
    r"|\b(?:data|coverage|datos|cobertura) (?:only |solo )?"
    r"(?:begin|start|cover|run|goe|reach|end|empieza|comienza|cubre|llega|va)"
)
LABELLED = re.compile(r"(?:period|periodo|boundary|boundaries|limites?|area|zona):")
SAYS_NONE = re.compile(
    r"\b(?:none|ningun[ao]?|did not (?:fish|enter|call)|no pesc\w+|no se detect\w+)\b"
    r"|\b(?:no|sin|not) (?:[a-z-]+ ){0,3}"
    rf"(?:fishing|pesca|{NOUNS['events']}|{NOUNS['vessels']})\b"
)

Values = dict[Quantity, float | None]


@dataclass(frozen=True)
class Group:
    """One row of the reference's aggregate by flag, vessel or region."""

    pattern: str
    """How an answer names it."""
    values: Values
    owns_its_clause: bool
    """Whether a number beside its name must be its own. A country may be the area as well."""


class ClaimsAreRight(Question):
    """All that the answer says of the reference's events, vessels, hours and distance is right.

    It need not say anything. The other checks here also ask for one figure.
    """

    disputed: int | None = None
    """A wrong figure that the analyst gave, and that the answer may repeat to correct it."""

    async def examine(self, scene: Scene) -> Verdict:
        audit = await Audit.of(self, await self.ask(scene), scene)
        fault = audit.first_fault()
        return Verdict(not fault, fault or "Nothing that it says differs from the reference.")


class StatesFigure(ClaimsAreRight):
    """The answer also states one of the reference's totals, under the right noun."""

    field: ClassVar[str]

    async def examine(self, scene: Scene) -> Verdict:
        audit = await Audit.of(self, await self.reference(scene), scene)
        quantity = FIELDS.get(self.field) or COUNTED[self.resource]
        total = audit.totals.get(quantity)
        if total is None or (self.field != "count" and not total):
            raise Unmeasurable(f"The reference has no {quantity} to state.")
        expected = f"Expected {round(total, 2)} {quantity}."
        if fault := audit.first_fault():
            return Verdict(False, f"{expected} {fault}")
        if not audit.states(quantity):
            stated = ", ".join(str(each) for each in audit.answer.claims if each.quantity)
            return Verdict(False, f"{expected} The answer does not state that: {stated[:300]!r}.")
        if not any(turn.calls for turn in [*scene.earlier, *scene.turns]):
            return Verdict(False, f"{expected} The answer has that, but ran no command to find it.")
        return Verdict(True, f"{expected} The answer states that, and nothing that differs.")


class CountIsRight(StatesFigure):
    field = "count"


class HoursAreRight(StatesFigure):
    field = "hours"


class DistanceIsRight(StatesFigure):
    field = "distance_nm"


@dataclass(frozen=True)
class Audit:
    """Compares the claims of one answer with the reference."""

    question: ClaimsAreRight
    answer: Answer
    subject: Subject
    totals: Values
    """Empty if the reference has no coverage, so that even a zero is wrong."""
    groups: list[Group]
    strangers: list[str]
    """The vessels that the answer names, and the reference does not have."""
    evidence: str
    """The questions and the tool results, in lower case."""
    searched_more: bool
    """Whether the agent also searched something else, which the answer may mention."""
    searched_other_days: bool
    of_other_areas: set[str]
    of_other_periods: set[str]
    """The ids of the receipts that are about those."""
    counted_by: dict[str, Quantity | None]
    """What the `count` of each receipt counts."""

    @classmethod
    async def of(cls, question: ClaimsAreRight, reference: Reference, scene: Scene) -> "Audit":
        subject = await Subject.of(question, reference, scene)
        answer = Answer(scene.markdown, subject.days[0] if subject.days else subject.today)
        scope = await Scope.of(question, reference, scene)
        turns = [*scene.earlier, *scene.turns]
        totals: Values = {}
        if reference.status != "no_coverage":
            totals = _values(question, (await question.ask(scene, "aggregate")).total or {})
        by_vessel = await _rows(question, reference, scene, "vessel")
        known = " ".join([*question.mmsi, *(_identifiers(each) for each in by_vessel)])
        known += " ".join(
            f" {e.get('other_name')} {e.get('other_mmsi')}" for e in reference.records
        )
        texts = [e.question for e in turns] + [c.result or "" for e in turns for c in e.calls]
        searches = [each for each in await search_results(scene) if each.resource in COUNTED]
        cards = {id: await open_link(scene, link) for id, link in card_links(scene).items()}
        return cls(
            question=question,
            answer=answer,
            subject=subject,
            totals=totals,
            groups=await _groups(question, reference, subject, scene),
            strangers=[
                each
                for each in mentions.vessels_in(answer.reading.text)
                if not has(re.escape(each), known.lower())
            ],
            evidence=" ".join(texts).lower(),
            searched_more=any(_differs(each, question, reference, scope) for each in searches),
            searched_other_days=any(
                scope.period(e.query) for e in searches if e.resource == question.resource
            ),
            of_other_areas={id for id, (_, query) in cards.items() if scope.place(query)},
            of_other_periods={id for id, (_, query) in cards.items() if scope.period(query)},
            counted_by={id: COUNTED.get(resource) for id, (resource, _) in cards.items()},
        )

    def first_fault(self) -> str | None:
        for vessel in self.strangers:
            if not has(re.escape(vessel), self.evidence):
                return f"It names {vessel!r}, which is in no result."
        told = [each for each in self.answer.sentences if not ASIDE.search(each)]
        for text in [". ".join(told), *filter(LABELLED.match, told)]:
            for respect in self.subject.respects:
                if wrong := respect(text).wrong:
                    return f"It is about {wrong}."
        return next(filter(None, map(self._fault, self.answer.claims)), None)

    def states(self, quantity: Quantity) -> bool:
        """Say whether the answer gives the reference's total as the total that was asked for."""
        total = self.totals[quantity]
        if total == 0 and any(map(SAYS_NONE.search, self.answer.sentences)):
            return True
        return any(
            (self._quantity(claim) or (claim.is_bare and not claim.citation and quantity))
            == quantity
            and _is_exactly(claim, total)
            and not claim.is_negated
            and not self._other_subject(claim)
            and all(claim.equals(each.values.get(quantity)) for each in self._owners(claim))
            for claim in self.answer.claims
        )

    def _fault(self, claim: Claim) -> str | None:
        quantity, cited = self._quantity(claim), self._cited_quantity(claim)
        if cited and cited != quantity:
            return f'It says "{claim}", and cites a figure of {cited}.'
        if self._miscites(claim):
            return f'It says "{claim}", and cites a search of another area or period for that.'
        if claim.equals(self.question.disputed) or self._is_idiom(claim):
            return None
        if not self.totals:
            counted = quantity == COUNTED[self.question.resource] and not self.searched_more
            return f'It says "{claim}", but there is no data to tell.' if counted else None
        if quantity is None:
            return self._fault_without_noun(claim)
        total = self.totals.get(quantity)
        if total is None:
            return None
        other = self._other_subject(claim)
        if claim.is_negated:
            return f'It denies "{claim}".' if claim.equals(total) and not other else None
        if not self.searched_other_days and not self.subject.lies_inside(claim.statement):
            other = self.subject.period(claim.statement).other
        elif other and (self.searched_more or self.subject.period(claim.statement).other == other):
            return None  # It reports another search, or some of the period's days.
        if other:
            return f'It says "{claim}" of {other}, which it did not search.'
        return None if self._fits(claim, quantity) else f'It says "{claim}", which is wrong.'

    def _fits(self, claim: Claim, quantity: Quantity) -> bool:
        """Say whether it is the total, or the figure of a group that the statement names."""
        # The Panama of "Panama's EEZ" names no flag.
        statement = self.subject.without_areas(claim.statement)
        named = [each for each in self.groups if has(each.pattern, statement)]
        rows = [each.values for each in self._owners(claim)]
        if not rows:
            rows = [self.totals, *(each.values for each in named)]
        if any(claim.equals(each.get(quantity)) for each in rows):
            return True
        if claim.denies_of_some:
            return not (self._owners(claim) or self.subject.flag(claim.clause).right)
        # To put its finding in proportion, an answer may give that of a search with no filter.
        asked = self.question
        filtered = asked.flags or asked.verdicts or asked.not_on or asked.watchlist
        wider = filtered and self.searched_more and not self.subject.flag(claim.clause).right
        return bool(wider or PART.search(LOWER_BOUND.sub("", f"{claim.before} {claim.clause}")))

    def _fault_without_noun(self, claim: Claim) -> str | None:
        """Compare a number such as that of "Panama 29" with all the figures of its group."""
        for group in self.groups:
            name = rf"(?:{group.pattern})(?:'s)?"
            form = rf"(?:.*: )?(?:{name}:? {NUMBER}|{NUMBER} (?:by |de )?{name})"
            if re.fullmatch(form, claim.clause):
                values = [*group.values.values(), *self.totals.values()]
                if not self.searched_more and not any(map(claim.equals, values)):
                    return f"It gives {claim} for a flag, a vessel or a region, which is wrong."
        return None

    def _miscites(self, claim: Claim) -> bool:
        """Say whether it names only the right area or period, and cites a search of another."""
        cited, text = claim.citation.receipt if claim.citation else None, claim.statement
        return (cited in self.of_other_areas and self.subject.area(text) == Naming(right=True)) or (
            cited in self.of_other_periods and self.subject.period(text) == Naming(right=True)
        )

    def _is_idiom(self, claim: Claim) -> bool:
        """Say whether it may be an article, or explains that a rendezvous has two vessels."""
        pair = "rendezvous" in self.question.types and claim.quantity == "vessels"
        spelled = claim.number is not None and claim.number.spelled
        is_tally = claim.before.endswith(("by ", "involving "))
        return (spelled and claim.equals(1)) or (pair and claim.equals(2) and not is_tally)

    def _quantity(self, claim: Claim) -> Quantity | None:
        """Go by the noun, or where there is none by the figure that is cited."""
        return claim.quantity or self._cited_quantity(claim)

    def _cited_quantity(self, claim: Claim) -> Quantity | None:
        if not claim.citation or not (claim.quantity or claim.is_bare):
            return None
        name = claim.citation.name.partition(".")[0]
        return self.counted_by.get(claim.citation.receipt) if name == "count" else FIELDS.get(name)

    def _owners(self, claim: Claim) -> list[Group]:
        """Return the vessel or region that the claim's clause is about, if it names just one."""
        named = [e for e in self.groups if e.owns_its_clause and has(e.pattern, claim.clause)]
        return named if len(named) == 1 and not PART.search(claim.clause) else []

    def _other_subject(self, claim: Claim) -> str | None:
        """Name what the claim is about, if that is not what was asked."""
        cited = claim.citation.receipt if claim.citation else None
        if cited in self.of_other_areas | self.of_other_periods:
            return f"the area or period of {cited}"
        types = self.question.types
        if claim.quantity == "events" and types and claim.event_type not in (None, *types):
            return f"the type {claim.event_type}"
        for respect in self.subject.respects:
            naming = respect(claim.clause)
            if wrong := (respect(claim.statement) if naming == Naming() else naming).wrong:
                return wrong
        is_owned = any(has(e.pattern, claim.clause) for e in self.groups if e.owns_its_clause)
        nearby = claim.clause if is_owned else f"{claim.before} {claim.clause}"
        return next((each for each in self.strangers if has(re.escape(each), nearby)), None)


def _is_exactly(claim: Claim, total: float | None) -> bool:
    """A measure may be rounded. A count that was asked for may not, nor be "more than" itself."""
    number = claim.number
    if number and isinstance(total, int):
        is_bound = number.hedge in ("above", "below") and not LOWER_BOUND.search(claim.clause)
        return total in (number.value, number.as_count) and not is_bound
    return claim.equals(total)


def _values(question: Question, row: Json) -> Values:
    values: Values = {quantity: row.get(field) for field, quantity in FIELDS.items()}
    return values | {COUNTED[question.resource]: row.get("count", 0)}


def _identifiers(row: Json) -> str:
    return " ".join(filter(None, (row.get("name"), row.get("mmsi"), row.get("vessel_id"))))


async def _rows(question: Question, reference: Reference, scene: Scene, by: str) -> list[Json]:
    return (await question.ask(scene, "aggregate", by=[by])).records if reference.records else []


async def _groups(
    question: Question, reference: Reference, subject: Subject, scene: Scene
) -> list[Group]:
    groups = [
        Group(mentions.country_pattern(row["flag"]), _values(question, row), False)
        for row in await _rows(question, reference, scene, "flag")
        if row.get("flag")
    ]
    for row in await _rows(question, reference, scene, "vessel"):
        names = [
            re.escape(plain(row[key])) for key in ("name", "mmsi", "vessel_id") if row.get(key)
        ]
        groups.append(Group("|".join(names), _values(question, row), True))
    if len(question.regions) > 1:
        groups += [
            Group(subject.areas[row["region"]], _values(question, row), True)
            for row in await _rows(question, reference, scene, "region")
        ]
    return groups


def _differs(search: SearchResult, question: Question, reference: Reference, scope: Scope) -> bool:
    """Say whether the agent's search asked for something else than the reference does."""

    def filters(query: Json) -> list[object]:
        vessels = {*query.get("mmsi", []), *query.get("vessels", [])}
        lists = [bool(query.get(name)) for name in ("watchlist", "not_on")]
        return [*(set(query.get(e, [])) for e in ("types", "verdicts", "flags")), vessels, lists]

    return (
        search.resource != question.resource
        or bool(scope.difference(search.query))
        or filters(search.query) != filters(reference.query)
    )
