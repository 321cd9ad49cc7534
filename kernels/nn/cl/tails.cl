// For a tiled kernel that calls a lane kernel, and takes its buffers too. EACH(n, word) is word(n), ..., word(1), with
// a comma before each.
#define EACH_0(word)
#define EACH_1(word) , word(1)
#define EACH_2(word) , word(2) EACH_1(word)
#define EACH_3(word) , word(3) EACH_2(word)
#define EACH_4(word) , word(4) EACH_3(word)
#define EACH_5(word) , word(5) EACH_4(word)
#define EACH_6(word) , word(6) EACH_5(word)
#define EACH_7(word) , word(7) EACH_6(word)
#define EACH(count, word) JOIN_VALUES(EACH_, count)(word)

#define INPUT_PARAMETER(n) global void* restrict input_##n
#define INPUT(n) input_##n
#define OUTPUT_PARAMETER(n) global void* output_##n
#define OUTPUT(n) output_##n
