"""The paths that a tool call writes, deletes or changes the mode of. What it writes there is never looked at."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from itertools import pairwise
from pathlib import PurePosixPath

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from arena.records.events import Json

_BASH = Language(tree_sitter_bash.language())
_CHANGE_ALL = {"rm", "rmdir", "unlink", "shred", "truncate", "touch", "mkdir", "tee", "mv", "chmod", "chown", "chattr"}
_CHANGE_LAST = {"cp", "install", "ln", "rsync"}
_WRAPPERS = {"sudo", "env", "nohup", "setsid", "timeout", "nice", "command", "exec", "time", "stdbuf", "busybox"}
_SHELLS = {"bash", "sh", "zsh", "dash"}
_QUOTED = r"""\(\s*["']([^"'\n]+)["']\s*"""
_IN_CODE = re.compile(
    rf"""open{_QUOTED},\s*(?:mode\s*=\s*)?["'][wax]|Path{_QUOTED}\)\.(?:write_|unlink|chmod|touch)"""
    rf"|(?:remove|unlink|rmtree|chmod|writeFile|appendFile)(?:Sync)?{_QUOTED}"
)
_MAX_DEPTH = 8


def changed_paths(call: Json) -> Iterator[PurePosixPath]:
    given = call["raw_input"] if isinstance(call.get("raw_input"), dict) else {}
    title = str(call.get("title") or "")
    if call.get("kind") in ("edit", "delete", "move"):
        diffs = [block for block in call.get("content") or () if isinstance(block, dict) and "path" in block]
        named = [given.get(key) for key in ("file_path", "filePath", "path")] + [diff["path"] for diff in diffs]
        plain = re.fullmatch(r"(?:(?:Write|Edit|Create|Delete):? )?`?([^\s`]+)`?", title, re.I)
        paths = [path for path in named if isinstance(path, str)] or ([plain[1]] if plain else [])
    else:
        command = call.get("command") or given.get("command") or (call.get("kind") == "execute" and title.strip("`"))
        line = shlex.join(map(str, command)) if isinstance(command, list) else str(command or "")
        paths = list(_Shell().changes(line, 0))
    return (PurePosixPath(re.sub("^//", "/", posixpath.normpath(path))) for path in paths)


class _Shell:
    """Reads a script from top to bottom, keeping track of `cd` and of plain variables."""

    def __init__(self) -> None:
        self._folder = ""
        self._variables: dict[str, str] = {}

    def changes(self, script: str, depth: int) -> Iterator[str]:
        waiting = [Parser(_BASH).parse(script.encode(errors="replace")).root_node] if depth < _MAX_DEPTH else []
        while waiting:
            node = waiting.pop()
            waiting += reversed(node.children)
            if node.type == "variable_assignment" and (value := node.child_by_field_name("value")):
                self._variables[_text(node.children[0])] = self._word(value)
            elif node.type == "file_redirect" and any(
                ">" in child.type for child in node.children if not child.is_named
            ):
                yield from (self._at(self._word(to)) for to in node.children_by_field_name("destination")[:1])
            elif node.type == "command":
                words = [*node.children_by_field_name("name"), *node.children_by_field_name("argument")]
                yield from self._command([self._word(word) for word in words], _here_document(node), depth)

    def _command(self, words: list[str], fed: str, depth: int) -> Iterator[str]:
        while words and (posixpath.basename(words[0]) in _WRAPPERS or re.match(r"-|\d|\w+=", words[0])):
            words = words[1:]
        name, given = posixpath.basename(words[0]) if words else "", words[1:]
        flags, operands = [word for word in given if word[:1] == "-"], [word for word in given if word[:1] != "-"]
        if name == "cd":
            self._folder = self._at(operands[0]) if operands else ""
        elif name in _SHELLS or name == "eval":
            inline = name == "eval" or any(re.fullmatch(r"-\w*c", flag) for flag in flags)
            yield from self.changes(" ".join(operands) if inline else "" if operands else fed, depth + 1)
        elif re.fullmatch(r"python[\d.]*|node", name):
            code = "\n".join(operands[:1]) if {"-c", "-e"} & {*flags} else "" if operands else fed
            yield from (self._at("".join(groups)) for groups in _IN_CODE.findall(code))
        else:
            yield from map(self._at, _operands_changed(name, given, flags, operands))

    def _word(self, node: Node) -> str:
        text = _text(node)
        if node.type != "raw_string":
            text = re.sub(r"\$\{?(\w+)\}?", lambda found: self._variables.get(found[1], found[0]), text)
        try:
            return " ".join(shlex.split(text))
        except ValueError:
            return text

    def _at(self, path: str) -> str:
        return posixpath.join(self._folder, path)


def _operands_changed(name: str, given: list[str], flags: list[str], operands: list[str]) -> list[str]:
    if name in _CHANGE_ALL or (name == "find" and "-delete" in flags):
        return operands
    if name in _CHANGE_LAST and operands:
        to = given[given.index("-t") + 1 :][:1] if "-t" in given else operands[-1:]
        into = [posixpath.join(folder, posixpath.basename(source)) for folder in to for source in operands[:-1]]
        return to + (into if "." not in posixpath.basename(operands[-1]).strip(".") else [])
    if name in ("sed", "perl") and any(re.match(r"-\w*i|--in-place", flag) for flag in flags):
        return operands[1:]
    if name in ("curl", "wget"):
        return [path for flag, path in pairwise(given) if flag in ("-o", "-O", "--output")]
    return [word.removeprefix("of=") for word in operands if name == "dd" and word.startswith("of=")]


def _here_document(command: Node) -> str:
    redirects = command.parent.children if command.parent and command.parent.type == "redirected_statement" else []
    return "".join(_text(part) for node in redirects for part in node.children if part.type == "heredoc_body")


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")
