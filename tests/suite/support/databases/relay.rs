//! A link to a test server that counts its bytes, and can go silent or break.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

pub struct Relay {
    pub port: u16,
    link: Arc<Link>,
}

#[derive(Default)]
struct Link {
    received: AtomicU64,
    /// Nothing moves once `received` has reached this.
    allowance: AtomicU64,
    closed: AtomicBool,
    streams: Mutex<Vec<TcpStream>>,
}

impl Relay {
    pub fn to(server: u16) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let relay = Self { port: listener.local_addr().unwrap().port(), link: Arc::default() };
        relay.resume();
        let link = relay.link.clone();
        thread::spawn(move || {
            for client in listener.incoming().flatten().take_while(|_| !link.closed.load(SeqCst)) {
                let server = TcpStream::connect(("127.0.0.1", server)).unwrap();
                for (from, to, counted) in [(&client, &server, false), (&server, &client, true)] {
                    let (link, from, to) = (link.clone(), from.try_clone().unwrap(), to.try_clone().unwrap());
                    to.set_nodelay(true).unwrap();
                    thread::spawn(move || link.forward(from, to, counted));
                }
                link.streams.lock().unwrap().extend([client, server]);
            }
        });
        relay
    }

    /// The bytes that the server has sent so far.
    pub fn received(&self) -> u64 {
        self.link.received.load(SeqCst)
    }

    /// How many connections were made since the last cut.
    pub fn connections(&self) -> usize {
        self.link.streams.lock().unwrap().len() / 2
    }

    /// Stops forwarding, without closing anything, once the server has sent this many more bytes.
    pub fn go_silent_after(&self, bytes: u64) {
        self.link.allowance.store(self.received() + bytes, SeqCst);
    }

    pub fn is_silent(&self) -> bool {
        self.link.is_silent()
    }

    pub fn resume(&self) {
        self.link.allowance.store(u64::MAX, SeqCst);
    }

    /// Closes the connections that are open now.
    pub fn cut(&self) {
        for stream in self.link.streams.lock().unwrap().drain(..) {
            stream.shutdown(Shutdown::Both).ok();
        }
    }
}

impl Link {
    fn is_silent(&self) -> bool {
        self.received.load(SeqCst) >= self.allowance.load(SeqCst)
    }

    fn forward(&self, mut from: TcpStream, mut to: TcpStream, counted: bool) {
        let mut buffer = [0; 16_384];
        while let Ok(length @ 1..) = from.read(&mut buffer) {
            while self.is_silent() {
                thread::sleep(Duration::from_millis(10));
            }
            if counted {
                self.received.fetch_add(length as u64, SeqCst);
            }
            if to.write_all(&buffer[..length]).is_err() {
                break;
            }
        }
        to.shutdown(Shutdown::Both).ok();
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.link.closed.store(true, SeqCst);
        self.cut();
        self.resume();
        // Wakes the listener, so that it sees the end.
        TcpStream::connect(("127.0.0.1", self.port)).ok();
    }
}
