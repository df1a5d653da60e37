import com.datastax.oss.driver.api.core.AllNodesFailedException;
import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.cql.BatchStatement;
import com.datastax.oss.driver.api.core.cql.BatchType;
import com.datastax.oss.driver.api.core.cql.BoundStatement;
import com.datastax.oss.driver.api.core.cql.PreparedStatement;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.time.Instant;
import java.util.Scanner;

/** An application on the Java driver. test_drivers.py says what each workload does. */
public class Workload {
    static final Duration PATIENCE = Duration.ofSeconds(30);

    static void write(CqlSession session, PreparedStatement insert, int first) {
        BatchStatement batch = BatchStatement.newInstance(BatchType.LOGGED).setTimeout(PATIENCE);
        for (int number = first; number < first + 100; number++) {
            BoundStatement row = insert.bind(Instant.ofEpochSecond(number * 86400L), "" + number);
            if (number < first + 90) {
                session.execute(row.setTimeout(PATIENCE));
            } else {
                batch = batch.add(row);
            }
        }
        session.execute(batch);
    }

    public static void main(String[] words) throws InterruptedException {
        String table = words[1];
        Scanner input = new Scanner(System.in);
        InetSocketAddress proxy = new InetSocketAddress("127.0.0.1", Integer.parseInt(words[0]));

        try (CqlSession session =
                CqlSession.builder().addContactPoint(proxy).withLocalDatacenter(words[2]).build()) {
            PreparedStatement insert =
                    session.prepare("INSERT INTO " + table + " (tenant, at, id) VALUES ('a', ?, ?)");
            write(session, insert, 0);
            System.out.println("ready");
            input.nextLine();
            for (int attempt = 0; attempt < 600; attempt++) {
                try {
                    write(session, insert, 100);
                    break;
                } catch (AllNodesFailedException away) {
                    Thread.sleep(100);
                }
            }

            PreparedStatement select = session.prepare("SELECT * FROM " + table + " WHERE tenant = ?");
            session.execute(select.bind("a").setPageSize(7).setTimeout(PATIENCE))
                    .forEach(row -> System.out.print(row.getString("id") + " "));
            System.out.println();
            input.nextLine();
        }
    }
}
