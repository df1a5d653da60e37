"""Clients log in as themselves, and may do what the origin's grants let them."""

import ssl
from contextlib import closing
from types import SimpleNamespace

import pytest
from support.harness import EVENTS, Database
from support.proxies import Proxy
from support.servers import PASSWORD, eventually, make_certificate
from support.wire import AUTH_RESPONSE, BAD_CREDENTIALS, LOGGED, PROTOCOL, UNAUTHORIZED, Wire, cell

pytestmark = pytest.mark.threads


@pytest.fixture(scope="module")
def world(secured, tmp_path_factory):
    folder = tmp_path_factory.mktemp("identity")
    (folder / "password").write_text(PASSWORD)
    options = ["--db", secured.url, "--tls-ca", secured.authority]
    authority, identity = make_certificate(folder, "proxy")

    with closing(Database(folder, [*options, "--password-file", folder / "password"], "app")) as db:
        table = db.create(EVENTS, "--replication", 1)
        with Proxy(db, "--cert", identity) as proxy:
            context = ssl.create_default_context(cafile=authority)
            context.check_hostname = False

            def log_in(role, password="secret", port=proxy.port, tls=context):
                return Wire(f"cql://{role}@127.0.0.1:{port}", password, tls)

            admin = log_in("cassandra", "cassandra")

            def make_role(name, *rights):
                admin.query(f"CREATE ROLE {name} WITH LOGIN = true AND PASSWORD = 'secret'").ok()
                for right in rights:
                    admin.query(f"GRANT {right} ON {table} TO {name}").ok()
                return log_in(name)

            insert = f"INSERT INTO {table} (tenant, at, id) VALUES (?, 0, '1')"
            read = f"SELECT * FROM {table} WHERE tenant = ?"
            admin.query(insert, ["a"]).ok()
            yield SimpleNamespace(**locals())


def test_a_login_is_the_clusters_to_judge(world):
    assert world.log_in("app", "wrong").greeting.error == BAD_CREDENTIALS
    assert world.log_in("app", "wrong").query(world.read, ["a"]).error == PROTOCOL
    assert world.log_in("app", "wrong").call(AUTH_RESPONSE, cell(None)).error == BAD_CREDENTIALS
    assert world.log_in("app", PASSWORD).rows(world.read, ["a"])


def test_an_old_password_stops_working(world):
    world.make_role("forgetful", "SELECT").rows(world.read, ["a"])

    change = "ALTER ROLE forgetful WITH PASSWORD = 'another'"
    eventually(lambda: world.admin.query(change).error is None)  # not twice within seconds

    eventually(lambda: world.log_in("forgetful").greeting.error == BAD_CREDENTIALS)
    assert "secret" not in world.proxy.log.read_text()


def test_a_role_that_may_only_read_changes_nothing(world):
    reader, table = world.make_role("reader", "SELECT"), world.table

    for text in (
        f"DELETE FROM {table} WHERE tenant = 'a'",
        f"TRUNCATE {table}",
        f"ALTER TABLE {table} ADD more int",
        f"DROP TABLE {table}",
        "DROP KEYSPACE app",
        "SELECT * FROM pail_control.control",
    ):
        assert reader.query(text).error == UNAUTHORIZED, text
    assert reader.execute(world.insert, ["b"]).error == UNAUTHORIZED
    assert reader.batch(LOGGED, [(world.insert, ["b"])]).error == UNAUTHORIZED
    assert reader.rows(world.read, ["a"]) and not reader.rows(world.read, ["b"])


def test_a_batch_lends_no_right_to_another_table(world):
    writer = world.make_role("writer", "MODIFY")
    forbidden = "DELETE FROM pail_control.control WHERE scope = ?"

    assert writer.batch(LOGGED, [(world.insert, ["c"]), (forbidden, ["x"])]).error == UNAUTHORIZED
    assert writer.query(world.read, ["a"]).error == UNAUTHORIZED
    assert world.admin.rows(world.read, ["c"]) == []
    writer.execute(world.insert, ["c"]).ok()


def test_a_revoke_reaches_a_statement_that_is_prepared(world):
    leaver = world.make_role("leaver", "SELECT")
    assert leaver.execute(world.read, ["a"]).rows

    world.admin.query(f"REVOKE SELECT ON {world.table} FROM leaver").ok()

    eventually(lambda: leaver.execute(world.read, ["a"]).error == UNAUTHORIZED, seconds=20)


def test_client_certificates(world, tmp_path):
    trusted, identity = make_certificate(tmp_path, "client")
    _, stranger = make_certificate(tmp_path, "stranger")

    def log_in(proxy, certificate):
        context = ssl.create_default_context(cafile=world.authority)
        context.check_hostname = False
        if certificate:
            context.load_cert_chain(certificate)
        return world.log_in("app", PASSWORD, proxy.port, context)

    with Proxy(world.db, "--cert", world.identity, "--client-ca", trusted) as strict:
        assert log_in(strict, identity).rows(world.read, ["a"])
        for certificate in (None, stranger):
            with pytest.raises(OSError):
                log_in(strict, certificate)
        with pytest.raises((OSError, AssertionError)):
            world.log_in("app", PASSWORD, strict.port, None)
