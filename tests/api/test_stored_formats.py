"""What live clusters and admins' files hold today. Add cases as the formats grow, and never edit these."""

from datetime import UTC, datetime
from pathlib import Path

import pytest

from multidispatch.api import names
from multidispatch.api.joined import Joined
from multidispatch.api.record import KEPT_ATTEMPTS, Attempt, Ending, Reason, Record, Run, Source
from multidispatch.cli.settings import load_settings

NOON = datetime(2026, 1, 2, 12, tzinfo=UTC)
ANNOTATIONS = {
    "multidispatch.dev/record": (
        '{"run":{"cluster":"east","copyUid":"c2","check":"fleet","origin":"multikueue",'
        '"lostSince":"2026-01-02T12:00:00Z","ending":{"reason":"WorkerLost","message":"gone"}},'
        '"attempts":[{"cluster":"west","copyUid":"c1","ended":"2026-01-02T12:00:00Z",'
        '"reason":"Refused","message":"no","failures":2}]}'
    ),
    "multidispatch.dev/source": (
        '{"manager":"m","cluster":"east","uid":"u","kind":"Job.batch","name":"train","spec":"9f"}'
    ),
    "multidispatch.dev/joined": (
        '{"worker":"w","server":"https://10.0.0.7:6443","namespaces":["research"],"features":["pod-kinds"],'
        '"kinds":["Sweep.v1.example.com"]}'
    ),
}
ENDING = Ending(reason=Reason.LOST, message="gone")
RUN = Run(cluster="east", copy_uid="c2", check="fleet", origin="multikueue", lost_since=NOON, ending=ENDING)
ATTEMPT = Attempt(cluster="west", copy_uid="c1", ended=NOON, reason=Reason.REFUSED, message="no", failures=2)
SOURCE = Source(manager="m", cluster="east", uid="u", kind="Job.batch", name="train", spec="9f")
JOINED = Joined(
    worker="w",
    server="https://10.0.0.7:6443",
    namespaces=("research",),
    features=("pod-kinds",),
    kinds=("Sweep.v1.example.com",),
)

SETTINGS_FILE = """
kubeconfig: /etc/manager.yaml
context: manager
namespace: fleet
controllerName: example.com/fleet
origin: hq
workerLostTimeout: 1h30m
onWorkerLost: Wait
startTimeout: 5m
gcInterval: 0
gcHoldThreshold: 25
kubeconfigDir: /etc/workers
credentialPlugins:
  - name: cloud
    command: /bin/login
    args: [token, 007]
    env: {REGION: north}
    servers: ["https://*.fleet.example"]
    proxyUrl: http://proxy.example:3128
    apiVersion: client.authentication.k8s.io/v1beta1
leaderElect: true
leaseDuration: 30s
webhook: false
webhookAddress: :9444
webhookCertDir: /etc/tls
healthAddress: "[::1]:8082"
logLevel: debug
logFormat: json
"""


@pytest.mark.parametrize(
    ("key", "value"),
    [(names.RECORD, Record(run=RUN, attempts=(ATTEMPT,))), (names.SOURCE, SOURCE), (names.JOINED, JOINED)],
)
def test_stored_annotations_are_read_and_written_unchanged(key, value):
    assert type(value).decode(ANNOTATIONS[key]) == value
    assert value.encode() == ANNOTATIONS[key]
    assert type(value).decode(ANNOTATIONS[key].replace("{", '{"fromALaterVersion":1,')) == value


@pytest.mark.parametrize("text", [None, "", "{", "[]", '{"run":{}}'])
def test_a_damaged_record_reads_as_none(text):
    assert Record.decode(text) is None


def test_a_record_keeps_only_the_latest_attempts():
    record = Record().after(*(ATTEMPT.but(failures=count) for count in range(20)))
    assert (len(record.attempts), record.last_attempts()["west"].failures) == (KEPT_ATTEMPTS, 19)


def test_a_settings_file_keeps_its_meaning(tmp_path):
    (tmp_path / "settings.yaml").write_text(SETTINGS_FILE)
    assert load_settings(tmp_path / "settings.yaml", {}, {}).model_dump(exclude_unset=True) == {
        "kubeconfig": Path("/etc/manager.yaml"),
        "context": "manager",
        "namespace": "fleet",
        "controller_name": "example.com/fleet",
        "origin": "hq",
        "worker_lost_timeout": 5400,
        "on_worker_lost": "Wait",
        "start_timeout": 300,
        "gc_interval": 0,
        "gc_hold_threshold": 25,
        "kubeconfig_dir": Path("/etc/workers"),
        "credential_plugins": (
            {
                "name": "cloud",
                "command": "/bin/login",
                "args": ("token", "007"),
                "env": {"REGION": "north"},
                "servers": ("https://*.fleet.example",),
                "proxy_url": "http://proxy.example:3128",
                "api_version": "client.authentication.k8s.io/v1beta1",
            },
        ),
        "leader_elect": True,
        "lease_duration": 30,
        "webhook": False,
        "webhook_address": ("", 9444),
        "webhook_cert_dir": Path("/etc/tls"),
        "health_address": ("::1", 8082),
        "log_level": "debug",
        "log_format": "json",
    }
