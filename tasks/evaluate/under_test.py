"""The models that an evaluation asks, and the names that tell them apart."""

import re
from collections import Counter
from collections.abc import Sequence

from ...models.catalog import binding_for
from ...schemas.errors import UsageError
from ...schemas.settings import Settings
from ...schemas.settings.load import changed, explicit, stored_settings
from ...schemas.settings.models import Binding, Role
from ...store.remembered import overlaid
from .answer import ROLES


def under_test(settings: Settings, model: str | None) -> Settings:
    """With `see` and `hear` bound to the model, given as `NAME` or `NAME,KEY=VALUE,...`."""
    if model is not None:
        name, *pairs = (part.strip() for part in model.split(","))
        fields = [(key.strip(), value.strip()) for key, _, value in (p.partition("=") for p in pairs if p)]
        if not name or "=" in name or not all(key in Binding.model_fields and value for key, value in fields):
            keys = ", ".join(key for key in Binding.model_fields if key != "name")
            raise UsageError(f"A model is NAME or NAME,KEY=VALUE,... The keys are {keys}.")
        bound = {f"models.{role}.{k}": v for role in ("see", "hear") for k, v in (("name", name), *fields)}
        changed(settings, bound)  # Says what is wrong with a value.
        settings = overlaid(explicit(settings), stored_settings(bound))
    see = binding_for(settings.models, "see") if "both" in settings.eval.modes else None
    if see and "inputs" in see.can.key_settings:
        if see.inputs == "frames":
            raise UsageError(
                f"{see.name} is given only frames, so it cannot be scored on sound and picture together. "
                "If it hears, set models.see.inputs=frames+audio. If not, use `eval --mode visual,blind`."
            )
        # When it writes a script, `see` has the transcript and is sent no sound.
        return changed(settings, {"models.see.inputs": see.inputs or "frames+audio"})
    return settings


def roles_asked(settings: Settings) -> list[Role]:
    return sorted({ROLES[mode] for mode in settings.eval.modes}, reverse=True)


def names_asked(settings: Settings) -> list[str]:
    return list(dict.fromkeys(str(binding_for(settings.models, role).name) for role in roles_asked(settings)))


def short_name(settings: Settings) -> str:
    return " + ".join(name.rpartition("/")[2] for name in names_asked(settings))


def told_apart(names: Sequence[tuple[str, str]]) -> list[str]:
    """Of each short name and longer one, the short if no other has it. At worst they are numbered."""
    short = Counter(name for name, _ in names)
    chosen = [name if short[name] == 1 else re.sub(r"https?://", "", longer) for name, longer in names]
    return [f"{name} ({n})" if chosen.count(name) > 1 else name for n, name in enumerate(chosen, 1)]
