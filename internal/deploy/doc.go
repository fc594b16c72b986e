// Package deploy takes validated definitions to the database.
//
// A [Bundle] is what is wanted. Observing the database gives a world, which is what is
// there. The planner, which is pure, turns the two into steps, and a [Runner] carries them
// out under a lease.
//
// Snowflake cannot roll DDL back, so safety comes from three rules:
//
//   - Order. A new generation of objects is built beside the live one, and one statement
//     publishes it. After any prefix of any plan, planning again finds the rest.
//   - Records. Each object says in its comment what it is (see marker), and a view's own
//     text says which generation is live.
//   - Names. Everything built has its generation in its name, and a number is never used
//     twice. A deployer that stalls and wakes up names objects that its successor has
//     dropped, so its statements fail and change nothing.
//
// After a change to the order of steps, run the tests with -thorough. That tries every fault at
// every statement, also of chains and stages, and needs a -timeout of an hour.
package deploy
