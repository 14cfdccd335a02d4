//! Prints the allocations of one round of a case, and its peak of heap bytes. This is a program of its own because
//! counting slows the allocator.

fn main() {
    let (mut round, _) = bench_ours::from_arguments();
    let heap = allocation_counter::measure(|| {
        round();
    });
    println!("{} {}", heap.count_total, heap.bytes_max);
}
