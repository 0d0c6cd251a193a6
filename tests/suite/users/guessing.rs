//! Wrong passwords. A busy machine only makes them slower, so these bounds hold on any.

use std::time::{Duration, Instant};

use super::*;

/// The pauses before the sixth to the twelfth try.
const PAUSES: Duration = Duration::from_millis(50 + 100 + 200 + 400 + 3 * 500);

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn guesses_at_once_on_both_ports_take_turns_and_lock_nobody_out() {
    let project = shop();
    let served = &Served::start(&project);
    // Each new name is one more guess at the token.
    for name_of in [|_| "boss".to_owned(), |number: u32| format!("name{number}")] {
        let began = Instant::now();
        std::thread::scope(|scope| {
            for number in 0..12 {
                scope.spawn(move || {
                    let login = (&*name_of(number), "guess");
                    let form = json!({"user": login.0, "password": login.1}).to_string();
                    match number % 3 {
                        0 => assert_eq!(send(served, login, "GET /api/v1/me", "").0, 401),
                        1 => assert_eq!(served.request("POST", "/api/v1/login", &[JSON], &form).status(), 401),
                        _ => drop(psql_query(served, login, "SELECT 1").exits(2).says("authentication failed")),
                    }
                });
            }
            assert_eq!(send(served, BOSS, "GET /api/v1/me", "").0, 200);
            psql_query(served, ("ops", &served.token), "SELECT 1").exits(0);
        });
        assert!(began.elapsed() >= PAUSES, "{:?}", began.elapsed());
    }
    psql_query(served, BOSS, "SELECT 1").exits(0);
    assert!(served.log().contains("wrong passwords came from 127.0.0.1") && !served.log().contains("guess"));
}
