"""The four trick games. A card is text such as "QS", and a hand is a list of them."""

RANKS = "23456789TJQKA"
SUITS = {"clubs": "C", "diamonds": "D", "hearts": "H", "spades": "S"}
PACK = [rank + suit for suit in "CDHS" for rank in RANKS]

_COMMON = {
    "players": 4,
    "remove": [],
    "moon_points": None,
    "sun_points": None,
    "reset_to": None,
    "pass_cards": 3,
    "opening": "after-dealer",
    "first_trick_points": True,
    "hearts_must_break": False,
    "queen_breaks_hearts": False,
    "hearts_instead_of_queen": False,
    "trump": "none",
    "must_trump": True,
    "trick_points": 0,
    "no_trick_bonus": 0,
    "moon": "none",
    "target": None,
    "match_deals": 12,
    "ties": "share",
    "max_deals": 1000,
}
_DAMA = {rank + "H": -value for value, rank in enumerate(RANKS, 2)} | {"QS": -26}
_PIPS = {rank: int(rank) for rank in "23456789"} | {"T": 10, "J": 10, "Q": 10, "K": 10, "A": 20}

GAMES = {
    "fekete-macska": _COMMON
    | {
        "goal": "low",
        "direction": "clockwise",
        "passing": ["left", "right", "across", "none"],
        "opening": "two-of-clubs",
        "first_trick_points": False,
        "hearts_must_break": True,
        "card_points": {rank + "H": 1 for rank in RANKS} | {"QS": 13},
        "moon": "others",
        "target": 100,
        "match_deals": None,
    },
    "fekete-dama": _COMMON
    | {
        "goal": "high",
        "direction": "clockwise",
        "passing": ["left", "right", "across", "none"],
        "trick_points": 10,
        "card_points": _DAMA,
        "moon": "flip",
    },
    "pikk-dama": _COMMON
    | {
        "goal": "high",
        "direction": "counterclockwise",
        "passing": ["none"],
        "trick_points": 10,
        "card_points": _DAMA,
    },
    "pikk-dama-trump": _COMMON
    | {
        "goal": "high",
        "direction": "counterclockwise",
        "passing": ["none"],
        "trump": "hearts",
        "card_points": {rank + "H": value for rank, value in _PIPS.items()}
        | {rank + "S": -value for rank, value in _PIPS.items()}
        | {"QS": -50},
    },
}


def rules_of(game, overrides):
    rules = dict(GAMES[game])
    if overrides.get("target") is not None or overrides.get("match_deals") is not None:
        rules["target"] = rules["match_deals"] = None
    players = overrides.get("players", 4)
    if players != 4:
        rules["remove"] = ["2D", "2C", "3D", "3C"][: {3: 1, 5: 2, 6: 4}[players]]
    if players % 2:
        rules["passing"] = [each for each in rules["passing"] if each != "across"]
    rules.update(overrides)
    rules["card_points"], named = dict(GAMES[game]["card_points"]), overrides.get("card_points", {})
    for card in PACK:
        for name in (*(name for name in SUITS if SUITS[name] == card[1]), card):
            if name in named:
                rules["card_points"][card] = named[name]
    return rules


def pack_of(rules):
    return [card for card in PACK if card not in rules.get("remove", ())]


def penalty_cards(rules):
    values = {card: rules["card_points"].get(card, 0) for card in pack_of(rules)}
    if rules["goal"] == "low":
        return [card for card, points in values.items() if points > 0]
    return [card for card, points in values.items() if points < 0]


def in_order(cards):
    return sorted(cards, key=PACK.index)


def of_suit(cards, suit):
    return [card for card in cards if card[1] == suit]


class Deal:
    """Deal `number` of a run or a match, in which the seat `first` sits after the dealer."""

    def __init__(self, rules, hands, number=0, first=0):
        self.rules, self.first, self.size = rules, first, len(hands)
        self.lowest_club = pack_of(rules)[0]
        self.dealt = [in_order(hand) for hand in hands]
        self.hands = [in_order(hand) for hand in hands]
        self.passing = rules["passing"][number % len(rules["passing"])]
        self.history = []  # (seat, card)
        self.trick = []
        self.winners = []
        self.taken = [[] for _ in hands]
        self.to_move = None
        if self.passing == "none":
            self._open()

    def receiver(self, seat):
        if self.passing == "across":
            return (seat + self.size // 2) % self.size
        onwards = (self.passing == "left") == (self.rules["direction"] == "clockwise")
        return (seat + 1) % self.size if onwards else (seat - 1) % self.size

    def exchange(self, passes):
        for seat, cards in enumerate(passes):
            assert len(cards) == self.rules["pass_cards"]
            for card in cards:
                self.hands[seat].remove(card)
        for seat, cards in enumerate(passes):
            self.hands[self.receiver(seat)] += cards
        self._open()

    def _open(self):
        self.hands = [in_order(hand) for hand in self.hands]
        self.held = [list(hand) for hand in self.hands]
        self.to_move = self.first
        if self.rules["opening"] == "two-of-clubs":
            self.to_move = next(
                seat for seat in range(self.size) if self.lowest_club in self.hands[seat]
            )

    def _leads(self, hand):
        rules, played = self.rules, [card for _, card in self.history]
        if not played and rules["opening"] == "two-of-clubs":
            return [self.lowest_club]
        broken = of_suit(played, "H") or (rules["queen_breaks_hearts"] and "QS" in played)
        if broken or not rules["hearts_must_break"]:
            return hand
        others = [card for card in hand if card[1] != "H"]
        if not others or (others == ["QS"] and rules["hearts_instead_of_queen"]):
            return hand
        return others

    def _replies(self, hand):
        if following := of_suit(hand, self.trick[0][1][1]):
            return following
        trumps = of_suit(hand, SUITS.get(self.rules["trump"]))
        return trumps if trumps and self.rules["must_trump"] else hand

    def legal(self):
        hand = self.hands[self.to_move]
        cards = self._replies(hand) if self.trick else self._leads(hand)
        if not self.winners and not self.rules["first_trick_points"]:
            return [card for card in cards if card not in penalty_cards(self.rules)] or list(cards)
        return list(cards)

    def play(self, card):
        assert card in self.legal(), f"{card} is not among {self.legal()}"
        self.hands[self.to_move].remove(card)
        self.history.append((self.to_move, card))
        self.trick.append((self.to_move, card))
        self.to_move = (self.to_move + 1) % self.size
        if len(self.trick) == self.size:
            cards = [card for _, card in self.trick]
            rivals = of_suit(cards, SUITS.get(self.rules["trump"])) or of_suit(cards, cards[0][1])
            winner = self.trick[cards.index(in_order(rivals)[-1])][0]
            self.winners.append(winner)
            self.taken[winner] += cards
            self.trick = []
            self.to_move = winner if self.hands[winner] else None

    def worth(self, cards):
        return sum(self.rules["card_points"].get(card, 0) for card in cards)

    def points(self):
        """Before any moon or bonus."""
        each = self.rules["trick_points"]
        return [self.worth(self.taken[s]) + each * self.winners.count(s) for s in range(self.size)]

    def shooter(self):
        penalties = penalty_cards(self.rules)
        for seat in range(self.size):
            if penalties and all(card in self.taken[seat] for card in penalties):
                return seat
        return None

    def scores(self, moon=None):
        scores, shooter, moon = self.points(), self.shooter(), moon or self.rules["moon"]
        total = self.worth(penalty_cards(self.rules))
        size = self.rules.get("moon_points") or abs(total)
        if set(self.winners) == {shooter}:
            size = self.rules.get("sun_points") or size
        stake = size if total > 0 else -size
        for seat in range(self.size):
            if shooter is None or moon == "none":
                if seat not in self.winners:
                    scores[seat] += self.rules["no_trick_bonus"]
            elif moon in ("others", "choose"):
                scores[seat] += -total if seat == shooter else stake
            elif seat == shooter:
                scores[seat] -= total + stake
        return scores

    def row(self):
        """The finished deal as a row of the frame."""

        def with_queen(hands):
            return next(seat for seat in range(self.size) if "QS" in hands[seat])

        return {
            "passing": self.passing,
            **{f"score_{seat}": score for seat, score in enumerate(self.scores())},
            **{f"tricks_{seat}": self.winners.count(seat) for seat in range(self.size)},
            "queen_dealt": with_queen(self.dealt),
            "queen_holder": with_queen(self.held),
            "queen_taker": with_queen(self.taken),
            "holder_spades": len(of_suit(self.held[with_queen(self.held)], "S")),
            "shooter": self.shooter(),
            "dealt_spades": len(of_suit(self.dealt[with_queen(self.dealt)], "S")),
            "queen_trick": [card for _, card in self.history].index("QS") // self.size + 1,
            "opener": self.history[0][0],
        }


def _after(rules, before, scores, deals, due):
    """The totals, whether the ending has been reached, and the winners."""
    totals, target = [a + b for a, b in zip(before, scores, strict=True)], rules["target"]
    if rules.get("reset_to") is not None:
        totals = [rules["reset_to"] if total == target else total for total in totals]
    if target is not None and (max(totals) >= target if target > 0 else min(totals) <= target):
        due = True
    if deals == rules["match_deals"]:
        due = True
    best = min(totals) if rules["goal"] == "low" else max(totals)
    if due and (totals.count(best) == 1 or rules["ties"] == "share"):
        return totals, due, [seat for seat, total in enumerate(totals) if total == best]
    return totals, due, []


def match(rules, play_deal, start=None):
    """A match as a row of the frame. `play_deal(number)` gives that deal, played to its end."""
    totals, deals, due, winners = start or [0] * rules.get("players", 4), 0, False, []
    while not winners and deals < rules["max_deals"]:
        deal, deals = play_deal(deals), deals + 1
        after = _after(rules, totals, deal.scores(), deals, due)
        if rules["moon"] == "choose" and after[2] and deal.shooter() not in [None, *after[2]]:
            after = _after(rules, totals, deal.scores("flip"), deals, due)
        totals, due, winners = after
    return {
        "deals": deals,
        "finished": bool(winners),
        **{f"total_{seat}": total for seat, total in enumerate(totals)},
        **{
            f"won_{seat}": 1 / len(winners) if seat in winners else 0.0
            for seat in range(len(totals))
        },
    }
