import inspect

import pytest

from multidispatch.api.settings import Settings
from multidispatch.cli.errors import UsageError
from multidispatch.cli.run import run
from multidispatch.cli.settings import load_settings

PLUGIN = "credentialPlugins: [{name: a, command: b, %s}]"


@pytest.fixture
def load(tmp_path):
    def load(text="", flags=None, **variables):
        (tmp_path / "settings.yaml").write_text(text)
        environment = {f"MULTIDISPATCH_{name}": value for name, value in variables.items()}
        return load_settings(tmp_path / "settings.yaml", flags or {}, environment)

    return load


def test_a_flag_beats_a_variable_which_beats_the_file(load):
    text = "namespace: file\norigin: file\ncontext: file\nwebhook: true"
    flags = {"namespace": "flag", "origin": None, "webhook": False}
    got = load(text, flags, NAMESPACE="variable", ORIGIN="variable", CONTEXT="")
    assert (got.namespace, got.origin, got.context, got.webhook) == ("flag", "variable", "file", False)


@pytest.mark.parametrize("text", ["", "# nothing\n", "{}", "origin:\n"])
def test_an_empty_file_gives_the_defaults(load, text):
    assert load(text) == Settings()


def test_every_option_is_a_setting():
    assert set(inspect.signature(run).parameters) - set(Settings.model_fields) == {"command", "config"}


def test_a_variable_can_name_the_file_and_paths_in_it_are_relative_to_it(tmp_path):
    (tmp_path / "s.json").write_text('{"kubeconfig": "manager.yaml"}')
    settings = load_settings(None, {}, {"MULTIDISPATCH_CONFIG": str(tmp_path / "s.json")})
    assert settings.kubeconfig == tmp_path / "manager.yaml"


@pytest.mark.parametrize("key", ["kubeconfig", "kubeconfigDir", "webhookCertDir"])
def test_a_blank_path_is_unset_and_not_the_files_own_folder(load, key):
    assert load(f"{key}: ' '") == Settings()


def test_variables_hold_durations_switches_and_lists(load):
    plugins = '[{"name": "a", "command": "b", "servers": ["https://c"]}]'
    got = load(GC_INTERVAL="1m30s\n", LEADER_ELECT="true", ON_WORKER_LOST="wait", CREDENTIAL_PLUGINS=plugins)
    assert (got.gc_interval, got.leader_elect, got.on_worker_lost) == (90, True, "Wait")
    assert got.credential_plugins[0].servers == ("https://c",)


def test_the_variables_that_kubernetes_sets_for_services_are_ignored(load):
    links = ("PORT", "SERVICE_HOST", "WEBHOOK_SERVICE_PORT_HTTPS", "WEBHOOK_PORT_443_TCP_ADDR")
    assert load(**dict.fromkeys(links, "x")) == Settings()


@pytest.mark.parametrize(("text", "origin"), [("", "multikueue"), ("controllerName: a/b", "multidispatch")])
def test_the_default_origin_follows_the_mode(load, text, origin):
    assert load(text).own_origin == origin


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("workerLostTimout: 5m", "settings.yaml: workerLostTimout: .*did you mean workerLostTimeout"),
        ("gc_interval: 5m", "did you mean gcInterval"),
        ("log-level: info", "did you mean logLevel"),
        ("zzz: 1", "the valid ones are kubeconfig, "),
        (PLUGIN % "server: []", r"credentialPlugins\[0\].server: .*did you mean servers"),
        (PLUGIN % "servers: ['http://a']", "is not a server"),
        (PLUGIN % "servers: ['https://*']", "is not a server"),
        (PLUGIN % "servers: ['https://a:port']", r"servers\[0\]: .*[Pp]ort"),
        ("gcInterval: 60", "gcInterval: '60' is not a duration"),
        ("leaseDuration: 1s", "leaseDuration: "),
        ("healthAddress: 8081", "healthAddress: .*like :8081"),
        ("namespace: Team", "namespace: .*lower-case"),
        ("onWorkerLost: never", "'Retry' or 'Wait'"),
        ("kubeconfig: ~no-such-user/config", "kubeconfig: .*home folder"),
        ("controllerName: a/b\norigin: multikueue", "belongs to Kueue"),
        ("origin: a\norigin: b", "line 2 repeats a key"),
        ("origin=a", "`key: value`"),
    ],
)
def test_a_wrong_setting_names_the_key_and_the_fix(load, text, message):
    with pytest.raises(UsageError, match=message):
        load(text)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"GC_INTERVALL": "1m"}, "did you mean MULTIDISPATCH_GC_INTERVAL"),
        ({"GC_INTERVAL": "soon"}, "^MULTIDISPATCH_GC_INTERVAL: "),
        ({"flags": {"gc_interval": "soon"}}, "^--gc-interval: "),
        ({"flags": {"kubeconfig": "~no-such-user/config"}}, "^--kubeconfig: "),
    ],
)
def test_an_error_names_the_flag_or_variable_that_it_came_from(load, given, message):
    with pytest.raises(UsageError, match=message):
        load("gcInterval: 1m", **given)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(UsageError, match="absent: No such file"):
        load_settings(tmp_path / "absent", {}, {})
