import shutil
from pathlib import Path

import yaml

from tests.monitoring.prometheus import ALERTS, ROOT, RULES, promtool

CASES = Path(__file__).with_name("alerts.yaml")


async def test_alerts_fire_when_they_should(tmp_path):
    (tmp_path / "rules.yaml").write_text(yaml.safe_dump(RULES))
    assert "SUCCESS" in await promtool("test", "rules", shutil.copy(CASES, tmp_path))


def test_every_alert_is_seen_to_fire_and_is_documented():
    checks = (
        check for case in yaml.safe_load(CASES.read_text())["tests"] for check in case["alert_rule_test"]
    )
    names = {rule["alert"] for rule in ALERTS}
    assert {check["alertname"] for check in checks if check["exp_alerts"]} == names
    page = (ROOT / "docs/monitoring.md").read_text()
    assert [name for name in names if f"`{name}`" not in page] == []
