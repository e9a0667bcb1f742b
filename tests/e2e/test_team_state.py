"""A state that a team shares, in S3 or over SSH; and what copies, renames and forgotten vars do to any state."""

import json
import shutil
import signal
from contextlib import closing

import pytest
from fake_aws.messages import AwsError
from harness import BUILD, Project, wait_until
from office_machine import OfficeMachine

FILES = """\
vars: { word: one }
envs: { prod: { word: prod } }
resources:
  a: { type: local.file, path: "%s/a{{ ingot.env }}", content: "{{ word }}" }
"""
# With GATED set, a run stops at this secret, holding the lease, until the file `go` appears.
GATE = """\
  gate: { type: local.file, path: %s/gate, content: "{{ secrets.gate }}" }
secrets:
  gate: { command: 'while [ "$GATED" ] && ! [ -e go ]; do touch waiting; sleep 0.02; done; echo opened' }
"""


class Team:
    def __init__(self, tmp_path, make_project, state):
        self.out, self.make_project, self.state = tmp_path / "out", make_project, state

    def text(self, place="team", more="", gate=False):
        state = f"state: {self.state(place, more)}\n" if place else ""
        return state + FILES % self.out + (GATE % self.out if gate else "")

    def clone(self, name, **how):
        project = self.make_project(name)
        project.write(self.text(**how))
        return project


@pytest.fixture
def office(tmp_path):
    with closing(OfficeMachine(tmp_path)) as machine:
        yield machine


@pytest.fixture
def over_ssh(office, tmp_path):
    def state(place, more):
        return office.state(tmp_path / "it's $shared" / place, more)

    return Team(tmp_path, lambda name: Project(tmp_path / name, HOME=str(tmp_path)), state)


@pytest.fixture
def in_s3(aws, tmp_path):
    return Team(tmp_path, aws.project, lambda place, more: f"{{ url: s3://acme-infra/{place}, {more} }}")


@pytest.fixture(params=["in_s3", "over_ssh"])
def team(request):
    return request.getfixturevalue(request.param)


def held_at_the_gate(project):
    process = project.start("apply", "--yes", GATED="1")
    wait_until(lambda: (project / "waiting").exists() or process.poll() is not None)
    return process


def addresses(project, *arguments):
    return project.json("state", "list", *arguments)["addresses"]


def test_clones_share_a_state_with_versions_and_each_environment_has_its_own(team):
    ana, bo = team.clone("ana"), team.clone("bo")
    assert "`ingot apply` offers to create it" in ana.run("plan").stderr
    assert "add --yes" in ana.error("apply")
    assert "does not exist" in ana.error("destroy", "--yes")
    assert "does not exist" in ana.error("state", "list")
    ana.apply()
    assert bo.changes() == {}
    assert bo.actions("--env", "prod") == {"resources.a": "create"}
    bo.apply("--env", "prod")
    bo.apply()
    bo.run("state", "rm", "a")
    assert (addresses(ana), addresses(ana, "--env", "prod")) == ([], ["resources.a"])

    assert "no version `7`" in ana.error("state", "restore", "7")
    assert ana.json("state", "restore", "1")["restored"] == ["resources.a"]
    versions = bo.json("state", "versions")["versions"]
    assert [(each["version"], each["records"]) for each in versions] == [(1, 1), (2, 0), (3, 1)]
    assert bo.changes() == {}
    assert not (ana / ".ingot/state.db").exists()


def test_of_eight_racing_applies_one_wins_and_the_others_name_it(team):
    clones = [team.clone(f"racer{i}", gate=True) for i in range(8)]
    racers = [(clone, clone.start("apply", "--yes", GATED="1")) for clone in clones]
    wait_until(lambda: all(process.poll() is not None or (clone / "waiting").exists() for clone, process in racers))
    [(winner, running)] = [(clone, process) for clone, process in racers if process.poll() is None]
    for clone, process in racers:
        if clone is not winner:
            assert f"in use by process {running.pid} " in clone.finish(process, 1).stderr
    (winner / "go").touch()
    winner.finish(running)
    assert clones[0].changes() == {}


def test_a_holder_that_was_killed_interrupted_or_refused_keeps_no_one_out(team):
    ana, bo = team.clone("ana", gate=True), team.clone("bo", gate=True)
    killed = held_at_the_gate(ana)
    killed.kill()
    bo.apply()
    ana.finish(killed, -signal.SIGKILL)

    interrupted = held_at_the_gate(bo)
    interrupted.terminate()
    bo.finish(interrupted, -signal.SIGTERM)
    assert ana.json("state", "unlock") == {"holder": None}
    assert "add --yes" in ana.error("apply", "--var", "word=two")
    assert ana.json("state", "unlock") == {"holder": None}


@pytest.mark.parametrize("how", ["stopped", "unlocked"])
def test_a_writer_that_lost_its_lease_changes_nothing(team, how):
    ana = team.clone("ana", gate=True, more="lease: 2s" if how == "stopped" else "")
    bo = team.clone("bo", gate=True)
    late = held_at_the_gate(ana)
    try:
        if how == "stopped":
            late.send_signal(signal.SIGSTOP)
        else:
            assert f"process {late.pid} " in bo.json("state", "unlock")["holder"]
        wait_until(lambda: bo.run("apply", "--yes", "--var", "word=bo", code=None).returncode == 0)
    finally:
        (ana / "go").touch()
        late.send_signal(signal.SIGCONT)
    assert "lost its lease" in ana.finish(late, 1).stderr
    assert (team.out / "a").read_text() == "bo"
    assert bo.changes("--var", "word=bo") == {}


def test_a_state_moves_to_the_team_elsewhere_and_back_but_is_never_left_behind(team):
    ana, bo = team.clone("ana", place=None), team.clone("bo")
    ana.apply()
    owner = ana.json("state", "pull")["owner"]
    ana.write(team.text())
    assert ana.changes() == {} and "still in this folder" in ana.transcript
    ana.apply()
    assert bo.json("state", "pull")["owner"] == owner

    for place in ["other", None]:
        ana.write(team.text(place))
        for command in [("plan",), ("apply", "--yes"), ("state", "list")]:
            assert "ingot state migrate" in ana.error(*command)
        ana.run("state", "migrate", "--yes")
        assert ana.changes() == {}
        assert "has moved to" in bo.error("apply", "--yes")
        bo.write(team.text("other"))
    ana.write(team.text())
    ana.apply()
    assert team.clone("cy").json("state", "pull")["owner"] == owner


def test_migration_overwrites_no_other_state(over_ssh):
    ana, bo = over_ssh.clone("ana"), over_ssh.clone("bo", place=None)
    ana.apply()
    before = ana.json("state", "pull")
    bo.apply()
    bo.write(over_ssh.text())
    assert "there are two states" in bo.error("apply", "--yes")
    assert ana.json("state", "pull") == before


def test_a_migration_killed_at_any_write_is_finished_by_the_next_run(aws, in_s3):
    aws.s3.create_bucket(Bucket="acme-infra")
    for moment in range(8):
        project = in_s3.clone(f"p{moment}", place=None)
        project.apply()
        owner = project.json("state", "pull")["owner"]
        project.write(in_s3.text(f"p{moment}"))
        if moment < 5:
            assert aws.crash(project, "apply", "--yes", at="s3:PutObject", skip=moment + 2, when="after")
        else:
            crash = {"LD_PRELOAD": str(BUILD / "tests/libcrash_at.so"), "CRASH_AT": str(moment - 2)}
            project.run("apply", "--yes", code=-signal.SIGKILL, **crash)
        assert project.apply()["changes"] == []
        assert project.json("state", "pull")["owner"] == owner
        assert not (project / ".ingot/state.db").exists()


def test_state_commands_find_the_state_while_the_file_is_broken(over_ssh):
    ana, bo = over_ssh.clone("ana"), over_ssh.clone("bo")
    ana.apply()
    bo.write(over_ssh.text() + "nodes: [")
    assert "ingot.yaml:" in bo.error("state", "list")
    bo.write(over_ssh.text() + "nodes: { n: { provider: none } }")
    assert addresses(bo) == ["resources.a"]
    for broken in [over_ssh.text() + "nodes: [", over_ssh.text().replace("state:", "stat:", 1)]:
        ana.write(broken)
        assert addresses(ana) == ["resources.a"]


def test_accounts_share_a_folder_through_their_group_and_a_stranger_sees_no_empty_state(sandboxed, tmp_path):
    sandboxed.write("nodes: { n: { provider: sandbox, verify: off } }")
    sandboxed.apply()
    sandboxed.on(
        "n-0",
        """set -e; sudo groupadd ml; sudo install -d -m 770 -g ml /srv/ingot
        for who in ana bo eve; do
          sudo useradd -m -p '*' -s /bin/bash $who; sudo cp -r .ssh /home/$who; sudo chown -R $who /home/$who
          echo 'umask 077; printf Welcome' | sudo tee /home/$who/.bashrc
        done
        sudo usermod -aG ml ana; sudo usermod -aG ml bo""",
    )
    login = sandboxed.login("n-0")
    settings = f"key: {login[login.index('-i') + 1]}, known_hosts: {login[login.index('-o') + 1].split()[1]}"

    def clone(who, path="srv/ingot", **how):
        url = f"ssh://{who}@{login[-1].split('@')[1]}/{path}"
        team = Team(tmp_path, lambda name: Project(tmp_path / name), lambda *_: f"{{ url: {url}, {settings} }}")
        return team.clone(who, **how)

    for who in ["ana", "bo", "ana"]:
        clone(who).apply("--env", "prod", "--var", f"word={who}")
    assert len(clone("bo").json("state", "versions", "--env", "prod")["versions"]) == 3
    assert "cannot enter the folder /srv/ingot" in clone("eve").error("plan", "--env", "prod")
    assert "Permission denied" in clone("eve", "srv").error("apply", "--yes")

    shutil.rmtree(tmp_path / "out")
    eve = clone("eve", "~/state", gate=True)
    running = held_at_the_gate(eve)
    sandboxed.on("n-0", "sudo pkill -KILL -u eve -f '^sshd'")
    (eve / "go").touch()
    eve.finish(running)
    assert sandboxed.on("n-0", "sudo stat -c %a /home/eve/state") == "700"


def test_a_new_bucket_is_private_versioned_and_encrypted_and_a_plan_only_reads_it(aws, in_s3):
    project = in_s3.clone("ana", more="region: eu-west-1")
    project.apply()
    bucket = {"Bucket": "acme-infra"}
    assert aws.s3.get_bucket_location(**bucket)["LocationConstraint"] == "eu-west-1"
    assert all(aws.s3.get_public_access_block(**bucket)["PublicAccessBlockConfiguration"].values())
    assert aws.s3.get_bucket_versioning(**bucket)["Status"] == "Enabled"
    assert aws.s3.get_bucket_encryption(**bucket)["ServerSideEncryptionConfiguration"]["Rules"]
    aws.log.clear()
    assert project.changes() == {}
    assert [request.operation for request in aws.log] == ["GetObject"]


def test_a_newly_versioned_bucket_that_denies_having_the_state_for_a_moment_costs_no_lease(aws, in_s3):
    def deny_for_a_moment(request):
        aws.fail("s3:PutObject s3:GetObject", AwsError("NoSuchKey", "The specified key does not exist.", 404), times=3)

    aws.after(
        lambda request: request.operation == "PutObject" and request.params["Key"] == "team/state.json",
        deny_for_a_moment,
    )
    project = in_s3.clone("ana")
    project.apply(INGOT_CLOUD_LAG="5")
    assert [request.error for request in aws.requests("s3:GetObject")][-3:] == ["NoSuchKey", "NoSuchKey", ""]
    assert project.changes() == {}


def test_missing_rights_or_a_vanished_state_do_not_look_like_an_empty_one(aws, in_s3):
    project = in_s3.clone("ana")
    project.apply()
    aws.fail("s3:GetObject", "denied")
    assert "s3:ListBucket" in project.error("plan")
    aws.s3.delete_object(Bucket="acme-infra", Key="team/state.json")
    assert "ingot state recover" in project.error("apply", "--yes")
    project.write(in_s3.text().replace("acme-infra", "acme-infar"))
    assert "this folder's state is at s3://acme-infra/team" in project.error("apply", "--yes")
    assert not aws.requests("s3:CreateBucket")[1:]


@pytest.mark.parametrize("fault", ["lost_reply", "error_after_effect", "conflict"])
def test_a_fault_at_any_write_is_ridden_out(aws, in_s3, fault):
    project = in_s3.clone("ana")
    for skip in range(7):
        hook = aws.fail("s3:PutObject", fault, skip=skip)
        project.apply("--var", f"word={skip}")
        assert hook.fired
    head = json.load(aws.s3.get_object(Bucket="acme-infra", Key="team/state.json")["Body"])
    assert (head["lease"], len(head["versions"])) == (None, 7)


def test_another_project_with_the_same_state_is_refused_until_it_is_called_a_rename(over_ssh):
    ana, copy = over_ssh.clone("ana"), over_ssh.clone("copy")
    ana.apply()
    copy.write("name: copy\n" + over_ssh.text())
    assert "belongs to the project `ana`" in copy.error("destroy", "--yes")
    assert copy.json("state", "rename") == {"name": "copy", "from": "ana", "on_objects": "ana"}
    assert copy.changes() == ana.changes() == {}


def test_a_copied_folder_leaves_the_originals_machines_alone_and_a_moved_one_works(sandboxed):
    sandboxed.write("nodes: { n: { provider: sandbox, verify: off } }")
    sandboxed.apply()
    copy = Project(sandboxed.folder.with_name("copy"), **sandboxed.env)
    shutil.copytree(sandboxed.folder, copy.folder, dirs_exist_ok=True)
    for command in [("destroy", "--yes"), ("stop", "n")]:
        assert f"to start afresh here, remove {copy / '.ingot'}" in copy.error(*command)
    assert len(sandboxed.sandboxes()) == 1

    sandboxed.folder = sandboxed.folder.rename(sandboxed.folder.with_name("moved"))
    assert sandboxed.apply()["changes"] == []


CLUSTER = """\
providers: { aws: { region: us-east-1, ssh_from: [203.0.113.0/24] } }
nodes: { gpu: { provider: aws, instance_type: g5.xlarge } }
"""


def test_cloud_objects_stay_with_their_folder_and_project_through_copies_moves_and_renames(aws):
    first, copy = aws.project("first"), aws.project("copy")
    first.write(CLUSTER)
    first.apply("--cloud-only")
    made = aws.inventory()
    shutil.copytree(first.folder, copy.folder, dirs_exist_ok=True)
    for text in [CLUSTER, "name: copy\n" + CLUSTER, "state: s3://acme-infra/copy\n" + CLUSTER]:
        copy.write(text)
        assert "is a copy of the one in" in copy.error("apply", "--yes", "--cloud-only")

    first.folder = first.folder.rename(first.folder.with_name("moved"))
    assert first.apply("--cloud-only")["changes"] == []
    first.write("name: second\n" + CLUSTER)
    assert "ingot state rename" in first.error("destroy", "--yes", "--cloud-only")
    first.run("state", "rename")
    assert first.changes("--cloud-only") == {}
    assert made.items() <= aws.inventory().items()
    first.run("destroy", "--yes", "--cloud-only", "--interrupt")
    assert not made.keys() & aws.inventory().keys()


def test_a_plan_tells_when_it_undoes_a_var_of_the_last_apply(project):
    project.write("""
        vars: { size: 4, token: none }
        resources:
          a: { type: local.file, path: out/a, content: "size {{ size }}" }
          b: { type: local.file, path: out/b, content: "{{ token | length }}" }
    """)
    project.write("token: hunter2-hunter2", "mine.yaml")
    project.apply("--var", "size=8", "--var-file", "mine.yaml")
    assert b"hunter2" not in b"".join(path.read_bytes() for path in (project / ".ingot").glob("state.db*"))
    project.apply("--target", "resources.a", "--var", "size=8")
    assert "--var size=8" in project.run("apply", "--repair").stderr
    said = project.run("plan").stderr
    assert "the last apply was given --var size=8" in said and "token by --var-file mine.yaml" in said
    assert "size" not in project.run("plan", "--var", "size=2").stderr

    project.apply("--var", "size=4")
    project.write((project / "ingot.yaml").read_text().replace("size {{", "SIZE {{"))
    assert "last apply" not in project.run("plan").stderr
