"""Jobs: starting, following and reading them."""

from pathlib import Path

from playwright.sync_api import expect

from tests.blackbox.support import append, create, imaginary, insert


def start(console, kind, button, age=None):
    console.page.get_by_role("combobox").select_option(kind)
    if age:
        console.page.get_by_label("Older than").fill(age)
    console.press(button)


def await_state(console, state):
    expect(console.page.get_by_role("status")).to_have_text(state)


def test_a_dry_run_changes_nothing_and_can_then_be_run(console, lake):
    lake.tarn.commit(create("t"), insert("t", [1], [2], [3])).ok()
    console.open(lake.tarn, "jobs", "t")
    with lake.unchanged_but_for_jobs():
        start(console, "flush", "Dry run")
        await_state(console, "done")
        assert console.figures()["Rows"] == "3"
    console.press("Run it for real")
    expect(console.page.locator("h1")).to_have_text("Job 2")
    await_state(console, "done")
    assert lake.scan("t")["summary"]["files_total"] == 1


def test_a_job_that_destroys_is_confirmed_and_a_wrong_age_is_explained(console, lake):
    lake.tarn.commit(create("t")).ok()
    page = console.open(lake.tarn, "jobs")
    start(console, "expire", "Dry run", "lately")
    expect(page.get_by_role("alert")).to_contain_text("expected a duration")
    with lake.unchanged():
        start(console, "expire", "Run", "0s")
        expect(page.get_by_role("dialog")).to_contain_text("can never be read or restored again")
    page.get_by_role("dialog").get_by_role("button", name="Run").click()
    await_state(console, "done")
    assert console.figures()["Snapshots expired"] == "1"


def test_the_check_shows_its_findings_with_advice(console, lake):
    lake.duck("CREATE TABLE t AS FROM range(20)")
    page = console.open(lake.tarn, "jobs")
    start(console, "check", "Run")
    expect(page.get_by_text("The check found no damage.")).to_be_visible()
    path = lake.scan("t")["files"][0]["path"]
    Path(path).unlink()
    page.go_back()
    start(console, "check", "Run")
    [[kind, table, what, advice]] = console.rows("Findings")
    assert (kind, table) == ("missing file", "main.t") and path in what and advice


def test_jobs_are_followed_while_they_run_and_can_be_cancelled(console, lake):
    lake.tarn.commit(create("t"), insert("t", [1])).ok()
    page = console.open(lake.tarn, "jobs")
    with lake.database.connect(autocommit=False) as holder:
        holder.execute("LOCK ducklake_files_scheduled_for_deletion")
        assert lake.tarn.post("jobs", {"type": "cleanup"}).status == 202
        assert lake.tarn.post("jobs", {"type": "flush"}).status == 202
        expect(page.get_by_label("Progress of job 1")).to_be_visible()
        page.get_by_label("Job 2", exact=True).click()
        await_state(console, "queued")
        console.press("Cancel the job")
        await_state(console, "cancelled")
        page.go_back()
        page.get_by_label("Job 1", exact=True).focus()
    expect(page.get_by_text("done", exact=True)).to_be_visible()
    expect(page.get_by_label("Job 1", exact=True)).to_be_focused()
    assert [row[3] for row in console.rows("Jobs")] == ["cancelled", "done"]


def test_a_dry_run_stays_with_its_table(console, shared_lake, table):
    lake = shared_lake
    lake.tarn.commit(create(table), insert(table, [1])).ok()
    job = lake.tarn.post("jobs", {"type": "flush", "table": table, "dry_run": True, "wait": True}).ok()["id"]
    page = console.open(lake.tarn, "job", job)
    lake.duck(f"ALTER TABLE {table} RENAME TO {table}_old")
    lake.tarn.commit(create(table), insert(table, [2])).ok()
    console.press("Run it for real")
    expect(page.locator("h1")).not_to_have_text(f"Job {job}")
    await_state(console, "done")
    assert [lake.scan(name)["summary"]["files_total"] for name in (f"{table}_old", table)] == [1, 0]

    console.open(lake.tarn, "job", job)
    expect(page.locator(".facts")).to_contain_text(f"main.{table}_old (then main.{table})")
    lake.duck(f"DROP TABLE {table}_old")
    console.press("Run it for real")
    expect(page.get_by_role("alert")).to_contain_text("has been dropped")
    assert lake.job("expire", older_than="0s")["tables_expired"] == 1
    console.open(lake.tarn, "job", job)
    expect(page.locator(".facts")).to_contain_text(f"main.{table} dropped since")
    expect(page.get_by_role("button", name="Run it for real")).to_have_count(0)


def test_damage_stands_out_with_its_whole_count(console, shared_lake, table):
    shared_lake.tarn.commit(create(table), append(table, *(imaginary(f"f{i}") for i in range(1002)))).ok()
    shared_lake.job("check", table)
    page = console.open(shared_lake.tarn, "jobs", table)
    assert console.rows("Jobs")[0][3] == "damage found 1,002 findings"
    page.get_by_role("link", name="Job").click()
    await_state(console, "damage found 1,002 findings")
    expect(page.locator(".banner")).to_have_text("The first 1,000 are listed. There are 2 more.")


def test_a_writer_opens_its_load_and_sees_which_jobs_it_may_not_start(console, lake):
    lake.serve_guarded().commit(create("t")).ok()
    path = Path(lake.data_path, "main/t/in.csv")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("x\n1\ntwo\n3\n")
    secret = lake.token("write table t")
    load = {"type": "load", "table": "t", "paths": [str(path)], "skip_bad_rows": True, "wait": True}
    job = lake.tarn.using(secret).post("jobs", load).ok()["id"]
    page = console.open(lake.tarn, "jobs", "t")
    page.get_by_label("API token").fill(secret)
    console.press("Sign in")
    expect(page.get_by_role("button", name="Run", exact=True)).to_have_attribute("aria-disabled", "true")
    page.get_by_label("Job number").fill(str(job))
    console.press("Open")
    await_state(console, "done 1 bad row")
    assert console.figures()["Rows"] == "2"
    assert console.rows("Bad rows")[0][1:3] == ["3", "x"]
    expect(page.get_by_role("link", name=f"snapshot {lake.head()}")).to_be_visible()
