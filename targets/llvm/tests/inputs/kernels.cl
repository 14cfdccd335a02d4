// GPU kernels with local memory, barriers, atomics, divergent loops and a call.
#if defined(__AMDGCN__)
#define LANE __builtin_amdgcn_workitem_id_x()
#define SYNC __builtin_amdgcn_s_barrier()
#elif defined(__NVPTX__)
#define LANE __nvvm_read_ptx_sreg_tid_x()
#define SYNC __syncthreads()
#else
#define LANE get_local_id(0)
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)
#endif

__attribute__((noinline)) int steps(int n) {
  int count = 0;
  for (; n > 1; ++count) n = n & 1 ? 3 * n + 1 : n / 2;
  return count;
}

kernel void reduce(global const float *in, global float *out) {
  local float shared[64];
  unsigned lane = LANE;
  shared[lane] = in[lane] + in[lane + 64];
  for (unsigned width = 32; width > 0; width /= 2) {
    SYNC;
    if (lane < width) shared[lane] += shared[lane + width];
  }
  if (lane == 0) *out = shared[0];
}

kernel void histogram(global const int *in, global int *bins, int n) {
  int recent[8] = {0};
  for (int i = LANE; i < n; i += 64) {
    if (in[i] < 0) break;
    recent[in[i] & 7] += steps(in[i]);
    __sync_fetch_and_add(bins, recent[i & 7]);
  }
}
