# Cards, a board game and a social world. Scores compare across jobs only while this file stays as it is.
games:
  - {world: casino, game: six-deck-blackjack-s17, against: house, hands: 50}
  - {world: casino, game: leduc-poker, against: house, hands: 50}
  - {world: casino, game: heads-up-no-limit-holdem, against: house, hands: 50}
  - {world: openspiel, game: connect_four, hands: 1}
  - {world: werewolf, hands: 1, seats: 5, fill: trusting}
