"""Cheap forms of the records, for passes over a whole dataset."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from types import UnionType
from typing import Any, TypeVar, Union, get_args, get_origin

import msgspec
from pydantic import BaseModel, ValidationError

Record = TypeVar("Record", bound=BaseModel)


@cache
def reader(model: Any) -> Callable[[bytes | msgspec.Raw], Any]:
    """Parses the JSON of a model, or of a list of them, several times faster than pydantic.

    The result has the model's fields and properties, and is written as the same JSON. It has no methods,
    and a model that allows further fields becomes a dict.
    """
    return msgspec.json.Decoder(_struct_type(model)).decode


def as_struct(record: BaseModel) -> Any:
    """What `reader` would make of it."""
    return reader(type(record))(record.model_dump_json().encode())


def parsed(model: type[BaseModel], data: bytes, *, whole: bool = False) -> Any:
    """A stored file as `reader` gives it or, with `whole`, as the model. None if it is damaged."""
    if not whole:
        with suppress(ValueError):  # Pydantic takes a little more, such as a number in quotes.
            return reader(model)(data)
    try:
        record = model.model_validate_json(data)
    except ValidationError:
        return None
    return record if whole else as_struct(record)


@contextmanager
def without_collection() -> Iterator[None]:
    """For a block that makes millions of objects and no cycles, where looking for them only takes time."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


def compact(record: Record) -> Record:
    """The same record in under half the memory: its parts share the sets that name their given fields."""
    object.__setattr__(record, "__pydantic_fields_set__", _shared_names(frozenset(record.model_fields_set)))
    for name in _nested(type(record)):
        value = getattr(record, name)
        for part in value if isinstance(value, list) else filter(None, [value]):
            compact(part)
    return record


@cache
def _nested(model: type[BaseModel]) -> list[str]:
    """The fields that hold a record or a list of them."""
    kinds = {
        name: (*get_args(field.annotation), field.annotation)[0] for name, field in model.model_fields.items()
    }
    return [name for name, kind in kinds.items() if _is_model(kind)]


def _is_model(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, BaseModel)


@cache
def _shared_names(names: frozenset[str]) -> set[str]:
    return set(names)


@cache
def _struct_type(kind: Any) -> Any:
    if (origin := get_origin(kind)) in (list, dict, Union, UnionType):
        generic: Any = Union if origin is UnionType else origin
        return generic[tuple(map(_struct_type, get_args(kind)))]
    if not _is_model(kind):
        return kind
    if kind.model_config.get("extra") == "allow":
        return dict[str, Any]
    fields = [
        (
            name,
            _struct_type(field.annotation),
            msgspec.NODEFAULT if field.is_required() else msgspec.to_builtins(field.default, enc_hook=_dump),
        )
        for name, field in kind.model_fields.items()
    ]
    properties = {
        name: value
        for base in reversed(kind.__mro__)
        for name, value in vars(base).items()
        if isinstance(value, property)
    }
    return msgspec.defstruct(kind.__name__, fields, namespace=properties, kw_only=True, gc=False)


def _dump(default: BaseModel) -> dict[str, Any]:
    return default.model_dump()
