"""Which code trained a model, and what to say when other code is about to run it."""

from dataclasses import replace

from translator.code import Code, edits
from translator.code.digests import digest, shipped
from translator.store.metadata import Metadata


def with_code(metadata: Metadata, code: Code) -> Metadata:
    """`metadata`, with a record of the model's code as it is now. Search has no part in the weights."""
    found = edits(code, search_too=False)
    parts = found.values() or [value for path, value in shipped().items() if path.startswith("model/")]
    return replace(
        metadata, code_digest=digest("\n".join(parts)), code_edits=list(found), code_file=code.file_name
    )


def other_code(name: str, metadata: Metadata, code: Code) -> str | None:
    """If `code` is not what trained the model: what did, and how to get it. Every release's own code counts as one."""
    now = with_code(metadata, code)
    if now.code_digest == metadata.code_digest or not (now.code_edits or metadata.code_edits):
        return None
    if not metadata.code_edits:
        remedy = "leave out --code" if code.path else "undo the edit"
        return f"{name} was trained with the shipped code: to run it as it was trained, {remedy}."
    then = " and ".join(metadata.code_edits)
    if metadata.code_file and metadata.code_file == code.file_name:
        return f"{name} was trained with another version of {then}: give --code the file as it was then."
    file = metadata.code_file
    remedy = f"add --code {file}" if file else "make that edit, or give it with --code FILE"
    return f"{name} was trained with other code, {then}: to run it as it was trained, {remedy}."
