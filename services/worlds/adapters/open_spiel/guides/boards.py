"""Games of pieces on a grid, in which nothing is hidden."""

import re
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from string import ascii_lowercase
from typing import Any, ClassVar

from arena.records.events import Json
from arena.services.worlds.adapters.open_spiel.guides.base import WIN_OR_LOSS, Guide, grid

Squares = tuple[Sequence[Sequence[str]], Sequence[object], Sequence[object]]
"""The cells row by row, the rows' names and the columns' names."""


class Board(Guide):
    sides: ClassVar[Sequence[str]] = ("x", "o")
    shape: ClassVar[str] = "square"
    glyphs: ClassVar[dict[str, str]] = {".": ""}
    """What the viewers draw in place of a cell's letter."""

    @abstractmethod
    def squares(self, state: Any) -> Squares: ...

    def drawing(self, state: Any) -> Json:
        """The neutral field `grid`."""
        rows, row_names, column_names = self.squares(state)
        cells = [[self.glyphs.get(cell, cell) for cell in row] for row in rows]
        return {
            "cells": cells,
            "rows": [*map(str, row_names)],
            "columns": [*map(str, column_names)],
            "shape": self.shape,
        }


class TicTacToe(Board):
    def rules(self) -> str:
        return (
            "Tic-tac-toe. Player 0 is x and moves first, and player 1 is o. Take turns to mark an empty cell of a 3 by "
            "3 grid. Three of your marks in a row, a column or a diagonal win, and a full grid without that is a draw, "
            f"which returns 0. {WIN_OR_LOSS} The move `x(0,2)` marks row 0, column 2, which is at the top right."
        )

    def lines(self, state: Any, player: int) -> Iterator[str]:
        yield f"You are {'xo'[player]}. Rows are numbered on the left, and columns on top."
        yield from grid(*self.squares(state))

    def squares(self, state: Any) -> Squares:
        return state.observation_string(0).split(), range(3), range(3)


class ConnectFour(Board):
    follows = ("rows", "columns", "x_in_row")

    def rules(self) -> str:
        rows, columns, length = (self.parameters[name] for name in self.follows)
        return (
            f"Connect Four, on an upright board of {rows} rows and {columns} columns. Player 0 is x and moves first, "
            "and player 1 is o. Take turns to drop a disc into a column that is not full, where it falls to the lowest "
            f"empty cell. {length} of your discs in an unbroken line win, whether across, upward or diagonal. A full "
            f"board without that is a draw, which returns 0. {WIN_OR_LOSS} A move is your letter and a column's "
            "number: `x0` drops an x into the leftmost column."
        )

    def lines(self, state: Any, player: int) -> Iterator[str]:
        yield f"You are {'xo'[player]}. Columns are numbered on top, and discs fall to the bottom."
        yield from grid(*self.squares(state))

    def squares(self, state: Any) -> Squares:
        rows = state.observation_string(0).split()
        return rows, [""] * len(rows), range(self.parameters["columns"])


class Othello(Board):
    def rules(self) -> str:
        return (
            "Othello, on an 8 by 8 board. Player 0 is x and moves first, and player 1 is o. Place a disc on an empty "
            "cell so that it and another of yours enclose an unbroken line of your rival's discs, across, upward or "
            "diagonally. All lines that it encloses turn into yours. If you have no such move, you must play `pass`. "
            "When neither player has one, whoever has more discs wins, and equal numbers return 0. "
            f"{WIN_OR_LOSS} A move is a column's letter and a row's number, such as `d3`; `a1` is at the top left."
        )

    def lines(self, state: Any, player: int) -> Iterator[str]:
        squares = self.squares(state)
        x, o = (sum(row.count(disc) for row in squares[0]) for disc in "xo")
        yield f"You are {'xo'[player]}. Discs: x {x}, o {o}."
        yield from grid(*squares)

    def squares(self, state: Any) -> Squares:
        rows = [row.replace("-", ".").split() for row in re.findall(r"^\d (.*) \d$", str(state), re.M)]
        return rows, range(1, 9), "abcdefgh"


class Breakthrough(Board):
    sides = ("b", "w")
    follows = ("rows", "columns")

    def fits(self) -> bool:
        """Beyond these sizes, OpenSpiel names rows and columns with punctuation."""
        return super().fits() and bool(self.parameters["rows"] <= 9 and self.parameters["columns"] <= 26)

    def rules(self) -> str:
        rows = self.parameters["rows"]
        return (
            f"Breakthrough, on a board of {rows} rows and {self.parameters['columns']} columns. Player 0 is b, moves "
            f"first and heads down to row 1. Player 1 is w and heads up to row {rows}. Move one piece one row forward, "
            "straight or diagonally, onto an empty cell. A diagonal step may also land on a rival's piece and capture "
            "it, but a straight step may not. You win when a piece of yours reaches the far row, or when your rival "
            f"has no piece left. {WIN_OR_LOSS} A move names two cells, each by its column's letter and its row's "
            "number: `a2b3` goes from a2 to b3, and a capture ends with `*`."
        )

    def lines(self, state: Any, player: int) -> Iterator[str]:
        yield f"You are {'bw'[player]}, and head for row {(1, self.parameters['rows'])[player]}."
        yield from grid(*self.squares(state))

    def squares(self, state: Any) -> Squares:
        rows = [row[1:] for row in state.observation_string(0).splitlines()[:-1]]
        return rows, range(len(rows), 0, -1), ascii_lowercase[: len(rows[0])]


class Hex(Board):
    shape = "hex"
    follows = ("board_size", "num_rows", "num_cols")

    def fits(self) -> bool:
        """On a board with a single row or column, OpenSpiel misses the win."""
        rows, columns = self.parameters["num_rows"], self.parameters["num_cols"]
        return super().fits() and bool(rows > 1 and 1 < columns <= 26)

    def rules(self) -> str:
        return (
            f"Hex, on a board of {self.parameters['num_rows']} rows and {self.parameters['num_cols']} columns. "
            "Take turns to place a stone on an empty cell. Player 0 is x, moves first, and wins by joining the top row "
            "to the bottom row with a chain of touching stones. Player 1 is o, and wins by joining the first column to "
            "the last. The board is drawn square, but a cell touches up to six others: b2 touches a2 and c2 in its "
            "own row, b1 and c1 in the row above, and a3 and b3 in the row below. There is no swap and no draw. "
            f"{WIN_OR_LOSS} A move is a column's letter and a row's number; `a1` is at the top left."
        )

    def lines(self, state: Any, player: int) -> Iterator[str]:
        yield f"You are {'xo'[player]}, and must join {('top to bottom', 'left to right')[player]}."
        yield from grid(*self.squares(state))

    def squares(self, state: Any) -> Squares:
        rows = [row.split() for row in state.observation_string(0).splitlines()]
        return rows, range(1, len(rows) + 1), ascii_lowercase[: len(rows[0])]


class Chess(Board):
    sides = ("♚", "♔")
    glyphs = {".": "", **dict(zip("KQRBNPkqrbnp", "♔♕♖♗♘♙♚♛♜♝♞♟", strict=True))}

    def rules(self) -> str:
        return (
            "Chess, by the usual rules. Player 1 is White and moves first, and player 0 is Black. Checkmate wins. "
            f"{WIN_OR_LOSS} A draw returns 0, and needs no claim: stalemate, too little material to mate, the third "
            "time that a position occurs, or fifty moves each with no capture and no pawn move. Moves are in standard "
            "algebraic notation, such as `e4`, `Nxf3+` or `O-O`, exactly as the legal actions write them. On the "
            "board, White's pieces are capitals: K king, Q queen, R rook, B bishop, N knight, P pawn."
        )

    def lines(self, state: Any, player: int) -> Iterator[str]:
        yield f"You are {('Black (small letters)', 'White (capitals)')[player]}."
        yield from grid(*self.squares(state))
        yield f"FEN: {state.observation_string(player)}"

    def squares(self, state: Any) -> Squares:
        rows = re.sub(r"\d", lambda gap: "." * int(gap[0]), state.observation_string(0).split()[0]).split("/")
        return rows, range(8, 0, -1), "abcdefgh"
