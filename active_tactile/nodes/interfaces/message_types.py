"""Types of message that are known only at run time: their classes and their definitions."""

import re
from importlib import import_module
from typing import Any

from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

# rclpy describes a field as IDL does: `sequence<double, 3>`, `boolean[2]`, `string<8>`.
_FIELD = re.compile(r"(?:sequence<(.+?)(?:, (\d+))?>|(.+?)(\[\d+\])?)")
_IN_MSG = {"boolean": "bool", "octet": "byte", "float": "float32", "double": "float64"}


def message_class(name: str) -> Any:
    """The class of `package/msg/Type`. Raises ImportError or AttributeError."""
    module, _, class_name = name.rpartition("/")
    return getattr(import_module(module.replace("/", ".")), class_name)


def definitions_of(name: str) -> Typestore:
    """The installed type and those inside it, for a bag to store."""
    store, waiting = get_typestore(Stores.EMPTY), [name]
    while waiting:
        type_, lines = waiting.pop(), []
        for field, described in message_class(type_).get_fields_and_field_types().items():
            match = _FIELD.fullmatch(described)
            assert match
            item = re.sub(r"<(\d+)>", r"<=\1", match[1] or match[3])
            size = f"[<={match[2]}]" if match[2] else "[]" if match[1] else match[4] or ""
            lines.append(f"{_IN_MSG.get(item, item)}{size} {field}")
            if "/" in item:
                waiting.append(item.replace("/", "/msg/"))
        store.register(get_types_from_msg("\n".join(lines), type_))
    return store
