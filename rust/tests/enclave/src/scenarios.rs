//! Tests that run inside. A failed assertion reaches the app as an error.

use crate::edl::{self, Colour, Padded};
use nsgx_enclave::{EcallResult, Error, Status, random, report};
use std::cell::Cell;
use std::collections::HashMap;
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Barrier, Condvar, Mutex, RwLock, mpsc};
use std::time::{Duration, Instant, SystemTime};
use std::{env, fs, hint, net, panic, thread};

pub fn run(scenario: &str) -> EcallResult<()> {
    match scenario {
        "ocalls" => ocalls(),
        "threads" => threads(),
        "unwinding" => unwinding(),
        "time" => time(),
        "files" => files(),
        "policy" => policy(),
        "deep stack" => Err(descend(0).to_string().into()),
        "full heap" => Err(hint::black_box(vec![1_u8; 1 << 30]).len().to_string().into()),
        "stray threads" => stray_threads(),
        "random" => random_numbers(),
        "own report" => Ok(report::verify(&report::create(&report::own_target()?, &report::own().data())?)?),
        _ => Err("no such scenario".into()),
    }
}

fn ocalls() -> EcallResult<()> {
    let mut loud = [0xff; 8];
    assert_eq!(edl::shout("quiet", &mut loud)?, 5);
    assert_eq!(&loud, b"QUIET\0\0\0");
    assert_eq!(edl::shout("", &mut [])?, 0);

    let mut items = [Padded::default(); 2];
    edl::recolour(&mut items)?;
    assert_eq!(items.map(|item| item.colours[1]), [Colour::Blue; 2]);

    assert_eq!(edl::call_back(21)?, 42);
    assert_eq!(edl::give_up(), Err(Error::Status(Status::UNEXPECTED)));
    assert_eq!(edl::read(5)?, -5);
    assert_eq!(io::Error::last_os_error().kind(), ErrorKind::NotFound);
    assert_eq!(thread::spawn(|| edl::read(6)).join().unwrap()?, -6);
    Ok(())
}

fn threads() -> EcallResult<()> {
    static DROPPED: AtomicUsize = AtomicUsize::new(0);
    struct Counted(Cell<usize>);
    impl Drop for Counted {
        fn drop(&mut self) {
            DROPPED.fetch_add(self.0.get(), Ordering::Relaxed);
        }
    }
    thread_local!(static LOCAL: Counted = const { Counted(Cell::new(0)) });

    let shared = Arc::new((Barrier::new(4), RwLock::new(HashMap::new())));
    let (sender, receiver) = mpsc::channel();
    let workers = (1..=4).map(|number| {
        let (shared, sender) = (Arc::clone(&shared), sender.clone());
        thread::Builder::new().name(format!("worker {number}")).spawn(move || {
            LOCAL.with(|local| local.0.set(number));
            shared.0.wait();
            shared.1.write().unwrap().insert(number, thread::current().name().unwrap().to_owned());
            sender.send(LOCAL.with(|local| local.0.get())).unwrap();
        })
    });
    workers.collect::<Result<Vec<_>, _>>()?.into_iter().for_each(|worker| worker.join().unwrap());
    assert_eq!(receiver.try_iter().sum::<usize>(), 10);
    assert_eq!(DROPPED.load(Ordering::Relaxed), 10);
    assert_eq!(shared.1.read().unwrap()[&3], "worker 3");

    let total = Mutex::new(0);
    thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| (0..1000).for_each(|_| *total.lock().unwrap() += 1));
        }
    });
    assert_eq!(total.into_inner()?, 3000);
    assert!(thread::available_parallelism().is_ok());
    Ok(())
}

fn unwinding() -> EcallResult<()> {
    let lock = Mutex::new(());
    let caught = panic::catch_unwind(|| {
        let _guard = lock.lock();
        panic::panic_any(7_u8)
    });
    assert_eq!(caught.unwrap_err().downcast_ref(), Some(&7_u8));
    assert!(lock.is_poisoned());
    assert!(thread::spawn(|| panic!("expected, in a thread")).join().is_err());
    Ok(())
}

fn time() -> EcallResult<()> {
    const PAUSE: Duration = Duration::from_millis(5);
    let start = Instant::now();
    thread::sleep(PAUSE);
    let lock = Mutex::new(());
    assert!(Condvar::new().wait_timeout_while(lock.lock().unwrap(), PAUSE, |()| true).unwrap().1.timed_out());
    assert!(start.elapsed() >= 2 * PAUSE);
    assert!(SystemTime::now() > SystemTime::UNIX_EPOCH + Duration::from_secs(1_700_000_000));
    Ok(())
}

fn files() -> EcallResult<()> {
    fs::create_dir_all("/tmp/a/b")?;
    let mut file = fs::File::create_new("/tmp/a/b/note")?;
    file.write_all(b"private")?;
    file.rewind()?;
    let mut text = String::new();
    file.read_to_string(&mut text)?;
    assert_eq!((text.as_str(), file.metadata()?.len()), ("private", 7));
    fs::rename("/tmp/a/b/note", "/tmp/a/b/moved")?;
    let names = fs::read_dir("/tmp/a/b")?.map(|entry| entry.map(|entry| entry.file_name()));
    assert_eq!(names.collect::<Result<Vec<_>, _>>()?, ["moved"]);
    fs::remove_dir_all("/tmp/a")?;
    assert_eq!(fs::metadata("/tmp/a").unwrap_err().to_string(), "No such file or directory (os error 2)");
    Ok(())
}

fn policy() -> EcallResult<()> {
    assert_eq!(fs::read_to_string("probe.edl")?, include_str!("../../probe.edl"));
    assert_eq!(fs::read("probe.xml").unwrap_err().kind(), ErrorKind::PermissionDenied);
    assert_eq!(net::TcpListener::bind("127.0.0.1:0").unwrap_err().kind(), ErrorKind::PermissionDenied);
    assert_eq!(env::vars().collect::<Vec<_>>(), [("GREETING".into(), "hello".into())]);
    Ok(())
}

fn descend(depth: u64) -> u64 {
    let frame = hint::black_box([depth; 1000]);
    if frame[0] == u64::MAX { 0 } else { descend(depth + 1) + frame[1] }
}

/// Leaves one thread asleep and one that never rests.
fn stray_threads() -> EcallResult<()> {
    static STARTED: Barrier = Barrier::new(3);
    for idle in [thread::park, hint::spin_loop] {
        thread::spawn(move || {
            STARTED.wait();
            loop {
                idle();
            }
        });
    }
    STARTED.wait();
    Ok(())
}

fn random_numbers() -> EcallResult<()> {
    random::fill(&mut [])?;
    let (first, second) = (random::bytes::<37>()?, random::bytes::<37>()?);
    assert!(first[..16] != second[..16] && first[21..] != second[21..]);
    Ok(())
}
