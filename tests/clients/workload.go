// An application on the Go driver. test_drivers.py says what each workload does.
package main

import (
	"fmt"
	"log"
	"os"
	"strconv"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"
)

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func write(session *gocql.Session, table string, first int) error {
	insert := "INSERT INTO " + table + " (tenant, at, id) VALUES ('a', ?, ?)"
	batch := session.Batch(gocql.LoggedBatch)
	for number := first; number < first+100; number++ {
		at, id := time.Unix(int64(number)*86400, 0), strconv.Itoa(number)
		if number >= first+90 {
			batch.Query(insert, at, id)
		} else if err := session.Query(insert, at, id).Exec(); err != nil {
			return err
		}
	}
	return batch.Exec()
}

func main() {
	table := os.Args[2]
	cluster := gocql.NewCluster("127.0.0.1:" + os.Args[1])
	cluster.ReconnectInterval = time.Second
	session, err := cluster.CreateSession()
	must(err)
	defer session.Close()

	must(write(session, table, 0))
	fmt.Println("ready")
	fmt.Scanln()
	for attempt := 0; attempt < 600 && write(session, table, 100) != nil; attempt++ {
		time.Sleep(100 * time.Millisecond)
	}

	var id string
	rows := session.Query("SELECT id FROM "+table+" WHERE tenant = ?", "a").PageSize(7).Iter()
	for rows.Scan(&id) {
		fmt.Print(id, " ")
	}
	must(rows.Close())
	fmt.Println()
	fmt.Scanln()
}
