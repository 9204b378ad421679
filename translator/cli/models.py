"""`translator models`: list the store."""

import json

from translator.cli.options import Json


def models(as_json: Json = False) -> None:
    """List your models, the one trained last first."""
    from translator.store import registry
    from translator.views.models import describe, show_models

    if as_json:
        print(json.dumps([describe(entry) for entry in registry.entries()], ensure_ascii=False))
    else:
        show_models(registry.entries())
