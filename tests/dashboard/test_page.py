"""The real server and page in real Chromium, fed by a mock manager."""

from contextlib import asynccontextmanager

import pytest
from playwright.async_api import expect

from multidispatch.server.dashboard.app import serving_dashboard
from tests.dashboard.browser import chromium, new_page
from tests.dashboard.manager import Manager, worker, workload
from tests.kube.mock import client_of

HOSTILE = '<img src=x onerror="document.title=1"><script>document.title=1</script>'


@pytest.fixture(scope="module")
async def browser():
    async with chromium() as browser:
        yield browser


@pytest.fixture
async def page(browser):
    async with new_page(browser) as page:
        yield page


@asynccontextmanager
async def showing(page, *objects, forbidden=()):
    manager = Manager()
    manager.put(*objects)
    manager.forbidden.update(forbidden)
    async with client_of(manager) as client, serving_dashboard(client, "") as url:
        await page.goto(url)
        yield manager
    assert manager.methods == {"GET"}


def names(page):
    return page.locator("#rows .row b")


async def test_jobs_and_capacity_are_live_until_the_server_stops(page):
    async with showing(page, worker("east")) as manager:
        await expect(page.locator("#empty")).to_contain_text("No jobs yet")
        await expect(page.get_by_role("meter")).to_have_attribute("aria-valuenow", "25")
        manager.put(workload("train", "Waiting", message="Waiting.\neast: insufficient quota for cpu"))
        await names(page).click()
        await expect(page.locator("#explanation")).to_contain_text(
            "Wait for other jobs to free quota on east"
        )

        manager.put(workload("train"), worker("east", used=4))
        await expect(page.locator("#explanation")).to_contain_text("Running on east")
        await expect(page.locator("#rows .badge")).to_have_text("Running")
        await expect(page.locator("#log")).to_have_text("train-x/mainhello")
        await expect(page.locator(".quota")).to_contain_text("4 / 4")

        manager.put(workload("train"), event="DELETED")
        await expect(page.locator("#detail")).to_be_hidden()
        manager.revoke("workloads")
        await expect(page.get_by_role("alert")).to_contain_text("workloads is forbidden")
    await expect(page.get_by_role("alert")).to_contain_text("The dashboard has stopped")


async def test_filters_combine_and_survive_a_reload(page):
    jobs = [
        workload("train", number=4),
        workload("tune", cluster="west", number=3),
        workload("trace", "Failed", namespace="ops", number=2),
        workload("serve", "Queued", kind="RayJob", number=1),
    ]
    async with showing(page, worker("east"), worker("west"), *jobs):
        await page.locator(".cluster", has_text="east").click()
        await expect(names(page)).to_have_text(["train", "trace"])
        await page.locator(".state", has_text="Running").click()
        await page.reload()
        await expect(names(page)).to_have_text(["train"])
        await page.get_by_text("Clear filters").click()
        await page.keyboard.type("/TRA")
        await expect(page.locator("#count")).to_have_text("2 of 4 jobs")
        await page.select_option("#namespace", "ops")
        await expect(names(page)).to_have_text(["trace"])
        await page.select_option("#kind", "RayJob.batch")
        await expect(page.locator("#empty")).to_have_text("No job matches these filters.")


async def test_5000_jobs_can_all_be_reached_but_few_are_drawn(page):
    async with showing(page, *(workload(f"job-{n}", number=n) for n in range(5000))) as manager:
        await expect(page.locator("#count")).to_have_text("5,000 jobs")
        assert await names(page).count() < 60
        await page.locator("#table").evaluate("table => table.scrollTop = table.scrollHeight")
        await expect(page.get_by_text("job-0", exact=True)).to_be_in_viewport()
        manager.put(workload("job-0", "Failed"))
        await expect(page.locator("#rows .badge").last).to_have_text("Failed")
        await page.fill("#search", "job-432")
        await expect(names(page)).to_have_count(11)
        await page.locator("#table").press("ArrowDown")
        await expect(page.locator("#title")).to_have_text("job/job-4329")


async def test_hostile_names_messages_and_logs_are_only_text(page):
    job = workload(HOSTILE, "Waiting", message=f"{HOSTILE}\n{HOSTILE}: {HOSTILE}")
    async with showing(
        page, job, worker(HOSTILE, health=HOSTILE, message=HOSTILE, resource=HOSTILE)
    ) as manager:
        manager.log = f"[pod/a/b] {HOSTILE}\n".encode() + b"\xff\n"
        await names(page).click()
        for part in (
            "#rows b",
            ".cluster strong",
            ".trouble",
            "#title",
            ".summary",
            ".item p >> nth=0",
            "#log",
        ):
            await expect(page.locator(part)).to_contain_text(HOSTILE)
        assert await page.locator(".columns :is(img, script)").count() == 0
        assert await page.title() == "multidispatch"


async def test_a_limited_user_gets_what_their_workloads_tell_in_light_and_dark(page):
    async with showing(page, workload("train"), forbidden=["workerstatuses", "admissionchecks", "log"]):
        await expect(page.locator(".cluster")).to_contain_text("1 running")
        await names(page).click()
        await expect(page.locator("#note")).to_have_text("log is forbidden")
        await expect(page.locator("#link")).to_have_text("Live")
        for scheme, colour in (("light", "rgb(244, 245, 248)"), ("dark", "rgb(14, 17, 23)")):
            await page.emulate_media(color_scheme=scheme)
            await expect(page.locator("body")).to_have_css("background-color", colour)
