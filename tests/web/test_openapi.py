"""Requests generated from the OpenAPI document, against runs in every state."""

import httpx2
import pytest

from decision_council.models.seam import ModelError
from tests.web.site import CURIOUS, FIGURED, build, finish, listening, only


@pytest.mark.browser
def test_no_generated_request_is_a_server_error():
    import schemathesis
    from hypothesis import HealthCheck, Phase, given, settings, strategies

    app = build(only(frame=CURIOUS, chair=ModelError("fatal", "No credit.")), max_runs=2)
    seen = set()
    with listening(app) as url, httpx2.Client(base_url=url) as client:
        runs = [finish(client, **pause)["run"] for pause in ({}, {"can_ask": True}, {"approve_brief": True})]
        app.state.router.script = only(**FIGURED)
        runs.append(finish(client)["run"])
        document = schemathesis.openapi.from_url(f"{url}/api/openapi.json")
        operations = [found.ok() for found in document.get_all_operations()]
        # Those that use a run up come last.
        for operation in sorted(
            operations, key=lambda each: (each.method == "delete", "cancel" in each.path)
        ):
            cases = [operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode]

            @settings(
                max_examples=25,
                derandomize=True,
                deadline=None,
                phases=[Phase.generate],
                suppress_health_check=list(HealthCheck),
            )
            @given(strategies.one_of(cases), strategies.sampled_from([*runs, None]))
            def send(case, run):
                if run and "{run}" in case.path:
                    case.path_parameters["run"] = run
                reply = case.call()
                seen.add(reply.status_code)
                assert reply.status_code < 500, case.as_curl_command()

            send()
    assert seen >= {200, 202, 204, 404, 409, 422}
