// Does each basic operation that exact results rest on. `operands` has three rows of `count` values, and `results` has
// a row for each operation, in the order of their names in operations_trial.cpp.
kernel void apply_operations(Launch launch, uint count, global const float* operands, global float* results) {
  const uint at = first_lane(launch);
  if (at >= count) return;
  const Real a = load(operands, at);
  const Real b = load(operands, count + at);
  const Real c = load(operands, 2 * count + at);
  store(a + c, results, at);
  store(a - c, results, count + at);
  store(a * b, results, 2 * count + at);
  store(larger(a, c), results, 3 * count + at);
  store(to_real(magnitude_bits(a)), results, 4 * count + at);
  store(from_bits(high_product(bits_of(a), 0xD2511F53U)), results, 5 * count + at);
  store(from_bits(mul_hi(bits_of(a), bits_of(c))), results, 6 * count + at);
  store(fma(a, b, c), results, 7 * count + at);
}
