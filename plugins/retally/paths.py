"""Where Retally finds its own files, and where it keeps the user's."""

import os
from pathlib import Path

_PACKAGE = Path(__file__).parent
# A wheel carries include/ and dags/ inside the package; a checkout has them at its top.
_BUNDLED = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parents[1]

SQL_TEMPLATES = _BUNDLED / "include" / "sql"
EXAMPLES = _BUNDLED / "dags"


def home() -> Path:
    """The folder of the embedded databases."""
    if folder := os.environ.get("RETALLY_HOME"):
        return Path(folder).expanduser().absolute()
    import platformdirs

    return platformdirs.user_data_path("retally")


def write_private(path: Path, content: bytes) -> None:
    """Replaces a file whole, readable by its owner alone."""
    import tempfile

    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as draft:
        draft.write(content)
    Path(draft.name).replace(path)
