//! The threads behind `parallel` blocks.

/// How many threads to use, and their pool once it is needed.
#[derive(Default)]
pub(crate) struct Threads {
    /// 0 is `rayon`'s global pool.
    count: usize,
    #[cfg(feature = "parallel")]
    pool: std::sync::OnceLock<Option<rayon::ThreadPool>>,
}

impl Threads {
    pub(crate) fn new(count: usize) -> Self {
        Self {
            count,
            #[cfg(feature = "parallel")]
            pool: std::sync::OnceLock::new(),
        }
    }

    pub(crate) fn are_several(&self) -> bool {
        cfg!(feature = "parallel") && self.count != 1
    }

    /// `work` on each item and its index, with the results in the items' order.
    pub(crate) fn map<T: Send, R: Send>(
        &self,
        items: Vec<T>,
        work: impl Fn((usize, T)) -> R + Sync + Send,
    ) -> Vec<R> {
        #[cfg(feature = "parallel")]
        {
            use rayon::prelude::*;
            /// As much as a main thread has, so that deep recursion in a pass does not depend on the thread count.
            const STACK: usize = 8 << 20;
            /// More threads than this only cost time to start.
            const MOST: usize = 1024;

            // Units differ widely in size, so each is a job of its own.
            let spread =
                |items: Vec<T>| items.into_par_iter().enumerate().with_max_len(1).map(&work).collect();
            if self.count == 0 {
                return spread(items);
            }
            let build = || {
                rayon::ThreadPoolBuilder::new()
                    .num_threads(self.count.min(MOST))
                    .stack_size(STACK)
                    .build()
                    .ok()
            };
            // If the system has no threads to give, one gives the same results.
            if let Some(pool) = self.pool.get_or_init(build) {
                return pool.install(|| spread(items));
            }
        }
        items.into_iter().enumerate().map(work).collect()
    }
}
