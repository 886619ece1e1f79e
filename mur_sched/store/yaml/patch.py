"""The least change to a YAML text that makes it say something new. Comments, order and quoting stay as they are."""

import re
from typing import Any

from mur_sched.store.yaml.emit import block, inline, needs_block
from mur_sched.store.yaml.parse import Document, Node

_DASH = re.compile(r"^ *-(?=\s|$)", re.MULTILINE)
_BLOCK_HEADER = re.compile(r"[|>][\d+-]*")
_ABSENT = object()


def editable(text: str) -> Document:
    """The document with its layout, in a form that says the same when lines are added after it."""
    document = Document(text, layout=True)
    last = _last_leaf(document.root)
    if text.endswith("\n") or last.end < len(text):
        return document
    header = _BLOCK_HEADER.match(text, last.start)
    if not header or last.value.endswith("\n"):
        return document
    # The line break that the file lacks would become part of this value.
    stripping = header[0].replace("+", "").replace("-", "") + "-"
    return Document(f"{text[: header.start()]}{stripping}{text[header.end() :]}\n", layout=True)


def patch_yaml(document: Document, data: dict[str, Any]) -> str:
    """`data` is the document's own data, changed in place. Lists may lose items anywhere and gain them at the end."""
    text = document.text
    if text and not text.endswith("\n"):
        text += "\n"
    patcher = _Patcher(text)
    if document.root.value is None:
        return patcher.text + block(data)
    patcher.rewrite(document.root, data, in_flow=False)
    return patcher.result() if patcher.replacements else document.text


def _last_leaf(node: Node) -> Node:
    return _last_leaf(node.children[-1]) if node.children and not node.is_flow else node


def _written_value(node: Node) -> Any:
    """An empty container may have been filled in place since it was read, so a new empty one stands for it."""
    return type(node.value)() if node.children == [] else node.value


class _Patcher:
    def __init__(self, text: str) -> None:
        self.text = text
        self.replacements: list[tuple[int, int, str]] = []

    def result(self) -> str:
        parts = []
        position = 0
        # The sort is stable, so at one spot what is added to an inner mapping precedes what is added to an outer one.
        for start, end, replacement in sorted(self.replacements, key=lambda replacement: replacement[0]):
            parts += [self.text[position:start], replacement]
            position = max(position, end)
        return "".join([*parts, self.text[position:]])

    def rewrite(self, node: Node, new: Any, *, in_flow: bool) -> None:
        if node.children and (new is node.value or (isinstance(new, dict) and isinstance(node.value, dict))):
            self._rewrite_children(node, node.children, new)
        elif new != _written_value(node):
            self._replace(node, new, in_flow=in_flow)

    def _rewrite_children(self, node: Node, children: list[Node], new: Any) -> None:
        kept: dict[int, Any] = {}
        added: Any
        if isinstance(new, dict):
            own = {child.key.value: index for index, child in enumerate(children) if child.key}
            for key, index in own.items():
                if key in new or key == "<<":
                    kept[index] = new.get(key, children[index].value)
            inherited = node.merged or {}
            added = {key: item for key, item in new.items() if key not in own and inherited.get(key, _ABSENT) != item}
        else:
            for index, child in enumerate(children):
                if len(kept) < len(new) and new[len(kept)] is child.value:
                    kept[index] = child.value
            added = new[len(kept) :]
        for index, value in kept.items():
            self.rewrite(children[index], value, in_flow=node.is_flow)
        if added or len(kept) < len(children):
            edit = self._edit_flow if node.is_flow else self._edit_block
            edit(node, children, set(kept), added)

    def _edit_flow(self, node: Node, children: list[Node], kept: set[int], added: Any) -> None:
        starts = [(child.key or child).start for child in children]
        last_kept = max(kept, default=-1)
        self.replacements += [(starts[index], starts[index + 1], "") for index in range(last_kept) if index not in kept]
        separator = ", " if kept and added else ""
        without_brackets = inline(added)[1:-1]
        start = children[last_kept].end if kept else starts[0]
        self.replacements.append((start, children[-1].end, separator + without_brackets))

    def _edit_block(self, node: Node, children: list[Node], kept: set[int], added: Any) -> None:
        starts = self._starts(node, children)
        # The first child can share its line with an outer list's dash, which must stay.
        shares_line = bool(self.text[self._line_start(starts[0]) : starts[0]].strip())
        if not kept and (shares_line or not (added or node.key)):
            replacement = block(added, self._column(starts[0])).lstrip(" ") if added else f"{inline(added)}\n"
            self.replacements.append((starts[0], self._past_line(node), replacement))
            return
        leading = min(kept) if shares_line else 0
        self.replacements.append((starts[0], starts[leading], ""))
        for index in range(leading, len(children)):
            if index not in kept:
                self.replacements.append((self._line_start(starts[index]), self._past_line(children[index]), ""))
        if added:
            end = self._past_line(node)
            self.replacements.append((end, end, block(added, self._column(starts[0]))))
        elif not kept and node.key:
            colon = self._past_colon(node.key)
            self.replacements.append((colon, colon, f" {inline(added)}"))

    def _replace(self, node: Node, new: Any, *, in_flow: bool) -> None:
        if node.key is None:
            self.replacements.append((node.start, self._end(node), inline(new)))
            return
        colon = self._past_colon(node.key)
        if needs_block(new) and not in_flow:
            end = self._past_line(node)
            self.replacements += [
                (colon, self._end(node), ""),
                (end, end, block(new, self._column(node.key.start) + 2)),
            ]
        else:
            self.replacements.append((colon, max(self._end(node), colon), f" {inline(new)}"))

    def _starts(self, node: Node, children: list[Node]) -> list[int]:
        """Where each child's key or dash is."""
        starts: list[int] = []
        position = self._line_start(node.start)
        for child in children:
            if child.key:
                starts.append(child.key.start)
            elif not starts and self.text[node.start] == "-":  # it may follow an outer list's dash
                starts.append(node.start)
            else:
                dash = _DASH.search(self.text, position)
                starts.append(dash.end() - 1 if dash else child.start)
            position = child.end
        return starts

    def _end(self, node: Node) -> int:
        """A block scalar's own end lies past the blank lines after it, which only `|+` makes part of its value."""
        end = node.end
        last = _last_leaf(node)
        header = _BLOCK_HEADER.match(self.text, last.start)
        if header and "+" in header[0]:
            return self.text.rfind("\n", 0, end)
        while end > node.start and self.text[end - 1] in " \n":
            end -= 1
        return end

    def _past_line(self, node: Node) -> int:
        return self.text.index("\n", self._end(node)) + 1

    def _past_colon(self, key: Node) -> int:
        return self.text.index(":", key.end) + 1

    def _line_start(self, position: int) -> int:
        return self.text.rfind("\n", 0, position) + 1

    def _column(self, position: int) -> int:
        return position - self._line_start(position)
