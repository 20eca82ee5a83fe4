"""Trino's own smoke tests of a connector, on a lake of their own."""

import os
import subprocess
from xml.etree import ElementTree

from tests.harness.server import REPOSITORY, build_folder
from tests.harness.trino import jdk


def test_the_packaged_folder_passes_trinos_smoke_tests(new_lake):
    report = (
        build_folder()
        / "java/tarn-trino-cluster/surefire-reports/TEST-io.tarn.trino.cluster.TarnConnectorSmokeTest.xml"
    )
    report.unlink(missing_ok=True)
    with new_lake() as lake:
        subprocess.run(
            ["mvn", "--quiet", f"-Dtarn.build={build_folder()}", "--projects", "trino-cluster", "test"],
            cwd=REPOSITORY / "clients" / "java",
            env=os.environ | {"JAVA_HOME": str(jdk()), "TARN_URI": lake.tarn.url},
            check=True,
        )
    cases = ElementTree.parse(report).findall("testcase")
    passed = {case.get("name") for case in cases if case.find("skipped") is None}
    assert passed >= {"testCreateTableAsSelect", "testMerge", "testRowLevelDelete", "testUpdate", "testView"}
