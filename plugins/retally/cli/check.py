"""`retally check`."""

from retally.errors import PipelineError
from retally.pipeline.load import load_pipeline


def check(paths: list[str], sql: bool) -> None:
    problems = []
    for path in paths:
        try:
            pipeline = load_pipeline(path)
        except PipelineError as error:
            problems.append(str(error))
            continue
        print(f"{'-- ' * sql}{path}: {len(pipeline.tables)} tables, no errors")
        if sql:
            from retally.query.explain import explain

            print(*explain(pipeline), sep="\n\n")
    if problems:
        raise PipelineError("\n".join(problems))
