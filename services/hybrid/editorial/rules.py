"""This replica's cache of the placements and rules."""

import numpy as np

from services.common import clock
from services.common.contracts.topics import EditorialChange
from services.common.errors import NotFoundError
from services.hybrid.cache.filter_index import FilterIndex, FilterKey, filter_key
from services.hybrid.editorial.effects import RuleEffects
from services.hybrid.editorial.models import BUILT_IN, Placement, RuleIn, StoredRule

NO_EFFECTS = RuleEffects()
_REPORTS_STORED = 10


def target_of(rule: RuleIn) -> FilterKey:
    return filter_key(rule.kind, rule.target)


def no_such_placement(name: str) -> NotFoundError:
    return NotFoundError(f'There is no placement "{name}"; PUT /v1/placements/{name} makes it.')


class EditorialRules:
    def __init__(self, filter_index: FilterIndex) -> None:
        self.placements = dict(BUILT_IN)
        self.rules: dict[str, StoredRule] = {}
        """In the order that they were made."""
        self.blocked: frozenset[FilterKey] = frozenset()
        """Everywhere, and not just in one placement."""
        self._filter_index = filter_index
        self._in_force: list[RuleIn] = []
        self._effects: dict[str | None, tuple[int, RuleEffects]] = {}

    def apply(self, changes: list[EditorialChange]) -> None:
        for change in changes:
            kind, _, name = change.id.partition("/")
            if kind == "rule":
                self.rules.pop(name, None)
                if not change.deleted:
                    self.rules[name] = StoredRule.model_validate(change.settings)
            elif not change.deleted:
                self.placements[name] = Placement(name=name, built_in=name in BUILT_IN, **change.settings)
            elif name in BUILT_IN:
                self.placements[name] = BUILT_IN[name]
            else:
                self.placements.pop(name, None)
        self.refresh()

    def refresh(self) -> None:
        """Rules start and expire with no change to announce it."""
        now = clock.now()
        in_force = [self.retargeted(rule) for rule in self.rules.values() if rule.in_force(now)]
        if in_force != self._in_force:
            self._in_force, self._effects = in_force, {}
            everywhere = (rule for rule in in_force if rule.action == "block" and rule.placement is None)
            self.blocked = frozenset(map(target_of, everywhere))

    def to_store(self, rule: RuleIn) -> StoredRule:
        if rule.kind != "story":
            return StoredRule(**vars(rule))
        # A rule that is posted again may name a story that has merged since.
        current = next(
            (self.retargeted(each) for each in self.rules.values() if target_of(each) == target_of(rule)), rule
        )
        rows = self._filter_index.rows(target_of(current))[:_REPORTS_STORED].tolist()
        return StoredRule(**vars(rule), reports=tuple(self._filter_index.listings[row]["id"] for row in rows))

    def retargeted(self, rule: StoredRule) -> RuleIn:
        """A rule on a story that has merged into another passes to that one."""
        if rule.reports and not len(self._filter_index.rows(target_of(rule))):
            for article in rule.reports:
                if rows := self._filter_index.rows(filter_key("article", article)).tolist():
                    return rule.model_copy(update={"target": self._filter_index.listings[rows[0]]["story"]})
        return rule

    def placement(self, name: str) -> Placement:
        if name not in self.placements:
            raise no_such_placement(name)
        return self.placements[name]

    def effects(self, placement: str | None) -> RuleEffects:
        """The effects on the article cache's own rows. They are cached until the articles or the rules change."""
        cached = self._effects.get(placement)
        if cached is None or cached[0] != self._filter_index.revision:
            cached = self._effects[placement] = (
                self._filter_index.revision,
                self.effects_on(self._filter_index, placement),
            )
        return cached[1]

    def effects_on(self, filter_index: FilterIndex, placement: str | None) -> RuleEffects:
        rules = [rule for rule in self._in_force if rule.placement in (None, placement)]
        return _compiled(rules, filter_index) if rules else NO_EFFECTS


def _compiled(rules: list[RuleIn], filter_index: FilterIndex) -> RuleEffects:
    blocked = filter_index.mask(target_of(rule) for rule in rules if rule.action == "block" and rule.placement)
    buried = filter_index.mask(target_of(rule) for rule in rules if rule.action == "bury")
    boosts = np.ones(len(filter_index))
    # Of several boosts on one article, the most specific wins, and then the latest.
    for rule in sorted(rules, key=lambda rule: (rule.kind == "article", rule.placement is not None)):
        if rule.action == "boost":
            boosts[filter_index.rows(target_of(rule))] = rule.factor
    # Of two pins on one place, the later comes first.
    pins = sorted((rule for rule in reversed(rules) if rule.action == "pin"), key=lambda rule: rule.position)
    return RuleEffects(
        unblocked=~blocked if blocked.any() else None,
        buried=buried if buried.any() else None,
        boosts=boosts if (boosts != 1).any() else None,
        pins=tuple((pin.position - 1, row) for pin in pins for row in filter_index.rows(target_of(pin)).tolist()),
    )
