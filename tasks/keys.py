"""What goes into the key of a request, beside its model and prompt.

Replies are stored under that key, so whatever changes it makes users pay again. tests/job/test_keys.py
holds it fixed.
"""

from functools import cache
from typing import Any, get_args

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from ..models.catalog import backend_class, binding_for
from ..schemas.settings.load import stored_settings
from ..schemas.settings.models import Binding, Role
from ..store.workspace import Workspace


@cache
def reply_schema(kind: type[BaseModel]) -> dict[str, Any]:
    """The JSON schema that a model is sent. It holds no docstring, and names each class by its `title`.

    So a class declared as `class Anything(BaseModel, title="SummaryReply")` can be renamed at no cost.
    """
    return kind.model_json_schema(schema_generator=_WireSchema)


class _WireSchema(GenerateJsonSchema):
    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        kind: Any = schema["cls"]
        self._titles[kind.__name__] = kind.model_config.get("title") or kind.__name__
        return {name: value for name, value in super().model_schema(schema).items() if name != "description"}

    def generate(self, schema: core_schema.CoreSchema, mode: Any = "validation") -> JsonSchemaValue:
        self._titles: dict[str, str] = {}
        return super().generate(schema, mode)

    def normalize_name(self, name: str) -> str:
        return super().normalize_name(self._titles.get(name, name))

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False  # It only repeats the field's name, and schemas are paid for as input.


def server_of(binding: Binding) -> str | None:
    """The address of the user's choice that serves the model. Two may serve different weights by one name."""
    return backend_class(binding.backend).server(binding)


class ServerKeys:
    """Release 0.1.0 put no server in a key. A workspace of that release keeps such keys for its own."""

    def __init__(self, workspace: Workspace) -> None:
        """Notes the workspace's own servers in its manifest, before a later run can name others."""
        manifest = workspace.manifest()
        if (own := manifest.get("unkeyed_servers")) is None:
            models = stored_settings(manifest.get("models", {})).models
            named = [role for role in get_args(Role) if getattr(models, role).name]
            bindings = [binding_for(models, role) for role in named]
            own = [[binding.name, server] for binding in bindings if (server := server_of(binding))]
            workspace.remember(unkeyed_servers=own)
        self._own: list[list[str]] = own

    def of(self, binding: Binding) -> str | None:
        """The server as it stands in keys: None for the workspace's own."""
        own = [server for name, server in self._own if name == binding.name] or [s for _, s in self._own]
        return None if (server := server_of(binding)) in own else server
