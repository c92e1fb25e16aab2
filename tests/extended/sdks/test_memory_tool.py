"""The adapters under the SDKs' own tool runners, and under the Python SDK's tests."""

import os
import subprocess
import sys
import tarfile
from pathlib import Path
from xml.etree import ElementTree

import anthropic
import mem_md
import pytest
from mem_md.anthropic import MemTool

A, B = "/memories/drinks.md", "/memories/people/dana.md"
SCRIPT = [
    ({"command": "view", "path": "/memories"}, "Here're the files and directories"),
    ({"command": "create", "path": A, "file_text": "- Likes thé.\n"}, "File created"),
    ({"command": "insert", "path": A, "insert_line": 1, "insert_text": "- No milk."}, "The file"),
    ({"command": "str_replace", "path": A, "old_str": "- No milk.\n"}, "The memory file has been"),
    (
        {"command": "insert", "path": A, "insert_line": 0, "insert_text": "PIN: 4821"},
        "Error: refused",
    ),
    ({"command": "rename", "old_path": A, "new_path": B}, "Successfully renamed"),
    ({"command": "view", "path": B, "view_range": [1, -1]}, "Here's the content"),
    ({"command": "delete", "path": "/memories/people"}, "Successfully deleted"),
]


@pytest.mark.parametrize("language", ["python", "typescript"])
def test_the_tool_runner_drives_all_six_commands(store, model, language):
    model.script = [command for command, _ in SCRIPT]
    if language == "python":
        client = anthropic.Anthropic(
            base_url=model.environment["ANTHROPIC_BASE_URL"], api_key="unused"
        )
        client.beta.messages.tool_runner(
            model="scripted",
            max_tokens=1024,
            messages=[{"role": "user", "content": "Hello"}],
            tools=[MemTool("main", store.environment["MEM_ROOT"], store.binary)],
        ).until_done()
    else:
        store.node("tool-runner.ts", **model.environment)

    assert model.requests[0]["tools"] == [{"type": "memory_20250818", "name": "memory"}]
    results = [request["messages"][-1]["content"][0] for request in model.requests[1:]]
    for result, (_, opening) in zip(results, SCRIPT, strict=True):
        assert result["content"].startswith(opening)
        assert result.get("is_error", False) == opening.startswith("Error")
    store.json("undo")
    assert [fact["text"] for fact in store.json("show", "people/dana")["facts"]] == ["Likes thé."]


# The tests of the SDK's own back end that the adapter does not pass, by the reason for that.
# docs/reference/memory-tool.md says how mem differs.
DIFFERENCES = {
    "they list the directory, and find the index, .mem and the suffix .md": [
        "test_create",
        "test_str_replace",
        "test_insert_at_end_of_file",
        "test_delete",
        "test_delete_directory",
        "test_rename",
        "async test_create",
        "async test_str_replace",
        "async test_delete",
        "async test_rename",
    ],
    "they want the SDK's wording, where mem has the documented one or its own": [
        "test_create_error_if_file_already_exists",
        "test_insert_error_for_non_existent_file",
        "test_insert_error_for_invalid_insert_line",
        "test_delete_not_allow_deleting_memories_directory",
        "test_symlink_validation_reject_symlink_pointing_outside_memories",
        "async test_symlink_validation_reject_symlink_pointing_outside_memories",
        "test_error_when_the_directory_cannot_be_created",
        "async test_error_when_the_directory_cannot_be_created",
    ],
    "they put a .txt file there by hand, which is not mem's to touch": [
        "test_view_preserves_crlf_line_endings",
        "test_str_replace_preserves_crlf_line_endings",
        "test_insert_preserves_crlf_line_endings",
        "test_edited_file_is_private_to_its_owner",
        "test_clear_all_memory",
    ],
    "they want a final line end that the file did not have": [
        "test_insert",
        "test_insert_at_beginning_of_file",
        "async test_insert",
    ],
    "they follow, list or delete links": [
        "test_delete_removes_a_link_not_what_it_leads_to",
        "test_view_lists_symlinks_only_when_they_stay_inside_memories",
        "test_clear_all_memory_refuses_a_link",
    ],
    "a block of 5 MB is over the cap on facts": ["test_view_error_for_files_with_too_many_lines"],
}


@pytest.fixture(scope="module")
def sdk_tests(tmp_path_factory):
    folder, release = tmp_path_factory.mktemp("sdk"), f"anthropic=={anthropic.__version__}"
    download = ["download", "--quiet", "--no-deps", "--no-binary", "anthropic", release]
    subprocess.run([sys.executable, "-m", "pip", *download], cwd=folder, check=True)
    inner = f"anthropic-{anthropic.__version__}/tests/lib/tools/memory_tools/test_filesystem.py"
    with tarfile.open(next(folder.glob("*.tar.gz"))) as archive:
        (folder / "test_filesystem.py").write_bytes(archive.extractfile(inner).read())
    return folder


@pytest.mark.parametrize("topics_only", [False, True])
def test_the_sdks_own_tests_fail_only_where_explained(sdk_tests, topics_only):
    paths = [Path(__file__).parent, Path(mem_md.__file__).parents[1]]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, paths))}
    flags = ["-p", "substitute", "--asyncio-mode=auto", "--junitxml=report.xml", "--tb=line", "-q"]
    command = [sys.executable, "-m", "pytest", *flags, *(["--topics-only"] if topics_only else [])]
    subprocess.run(command, cwd=sdk_tests, env=environment, check=False)

    cases = list(ElementTree.parse(sdk_tests / "report.xml").iter("testcase"))
    (sdk_tests / "report.xml").unlink()
    failed = {
        ("async " if "Async" in case.get("classname") else "") + case.get("name")
        for case in cases
        if len(case) > 0
    }
    expected = list(DIFFERENCES.values())[1 if topics_only else 0 :]
    assert len(cases) == 40
    assert failed == {name for names in expected for name in names}
