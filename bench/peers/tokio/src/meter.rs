use std::time::{Duration, Instant};

pub struct Meter {
    cpu: Duration,
    wall: Instant,
}

fn cpu_time() -> Duration {
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: `time` is a valid place for the result.
    let result = unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    assert_eq!(result, 0);
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

impl Meter {
    pub fn start() -> Self {
        Meter {
            cpu: cpu_time(),
            wall: Instant::now(),
        }
    }

    /// Ends the window and prints the line that the driver reads.
    pub fn report(self, operations: usize) {
        let cpu = (cpu_time() - self.cpu).as_nanos();
        let wall = self.wall.elapsed().as_nanos();
        println!(r#"{{"operations": {operations}, "cpu_ns": {cpu}, "wall_ns": {wall}}}"#);
    }
}
