// measure_matrix for GPUs. A work-group finds a tile's maxima in local memory, and then raises those of the matrix.
//
// Defines  ITEM_ROWS: of a work-item. PRODUCER, if there is one: the lane kernel that makes the matrix, with a lane for
//          each value. It is called from here, which saves reading the matrix again. ARGS is the type of its arguments,
//          and INPUTS the count of its buffers before the matrix. FUNCTION and HAS_FACTOR: those of an activation.
#define ITEMS_ACROSS 32
#define ITEMS_DOWN 8
#define TILE_ROWS (ITEMS_DOWN * ITEM_ROWS)
#define TILE_COLUMNS (4 * ITEMS_ACROSS)

typedef struct {
#ifdef PRODUCER
  ARGS producer;
#endif
  Rounding matrix;
} Measuring;

// The magnitudes of four values, after making them.
__attribute__((always_inline)) static inline uint4 magnitudes_at(uint index, Measuring args,
                                                                 global Status* status EACH(INPUTS, INPUT_PARAMETER),
                                                                 Batch APART values) {
#ifdef FUNCTION
  args.producer.function = FUNCTION;
  args.producer.has_factor = HAS_FACTOR;
#endif
#ifdef PRODUCER
  const Launch own = {index & 0x7FFFFFFFU, 0x80000000U};
  PRODUCER(own, args.producer, status EACH(INPUTS, INPUT), values);
#endif
  return magnitude_bits(load_batch(values, index & 0x7FFFFFFFU));
}

kernel __attribute__((reqd_work_group_size(ITEMS_DOWN * ITEMS_ACROSS, 1, 1))) void tiled(
    Launch launch, Measuring args, global Status* status EACH(INPUTS, INPUT_PARAMETER), Batch APART values,
    global uint* restrict maxima) {
  local uint of_rows[TILE_ROWS][ITEMS_ACROSS + 1];
  local uint4 of_columns[ITEMS_DOWN][ITEMS_ACROSS];
  const Rounding matrix = args.matrix;
  const uint item = get_local_id(0);
  const uint lines = matrix.planes * matrix.rows.value;
  const uint across = (matrix.columns + TILE_COLUMNS - 1) / TILE_COLUMNS;
  const uint first_line = (launch.first + get_group_id(0)) / across * TILE_ROWS;
  const uint first_column = (launch.first + get_group_id(0)) % across * TILE_COLUMNS;
  const uint column = first_column + item % ITEMS_ACROSS * 4;
  const uint first = matrix.offset + first_line * matrix.columns + column;
  uint4 largest = 0;
#define MEASURE_ROW(exists)                                                                               \
  const uint row = i * ITEMS_DOWN + item / ITEMS_ACROSS;                                                  \
  const uint4 magnitudes =                                                                                \
      exists ? magnitudes_at(first + row * matrix.columns, args, status EACH(INPUTS, INPUT), values) : 0; \
  largest = max(largest, magnitudes);                                                                     \
  of_rows[row][item % ITEMS_ACROSS] = max(max(magnitudes.x, magnitudes.y), max(magnitudes.z, magnitudes.w))
  // A whole tile needs no branch, so all of a work-item's loads can be in flight at once.
  if (first_line + TILE_ROWS <= lines && first_column + TILE_COLUMNS <= matrix.columns) {
#pragma unroll
    for (uint i = 0; i < ITEM_ROWS; ++i) {
      MEASURE_ROW(true);
    }
  } else {
#pragma unroll 1
    for (uint i = 0; i < ITEM_ROWS; ++i) {
      MEASURE_ROW((first_line + row < lines && column < matrix.columns));
    }
  }
  of_columns[item / ITEMS_ACROSS][item % ITEMS_ACROSS] = largest;
  barrier(CLK_LOCAL_MEM_FENCE);

  uint most = 0;
  const uint row = item - TILE_COLUMNS;
  // Columns that share a maximum are joined first, since atomics on one word take turns.
  const uint apart = rest_of(TILE_COLUMNS, matrix.period) == 0 ? max(matrix.period.value, 16U) : TILE_COLUMNS;
  if (item < apart && first_column + item < matrix.columns) {
    for (uint shared = item; shared < TILE_COLUMNS; shared += apart) {
#pragma unroll
      for (uint i = 0; i < ITEMS_DOWN; ++i) most = max(most, ((local const uint*)of_columns[i])[shared]);
    }
    atomic_max(maxima + first_column_maximum(first_line, matrix) + rest_of(first_column + item, matrix.period), most);
  } else if (row < TILE_ROWS && first_line + row < lines) {
#pragma unroll
    for (uint i = 0; i < ITEMS_ACROSS; ++i) most = max(most, of_rows[row][i]);
    atomic_max(maxima + matrix.row_maxima + rest_of(first_line + row, matrix.rows), most);
  }
}
