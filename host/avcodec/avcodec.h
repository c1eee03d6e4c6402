#include <stdint.h>

// These are the leading fields of FFmpeg's structs, which are the same in libavcodec 59 to 63.
// AVCodecContext is not, so it is reached only through functions and named options.

typedef struct {
	const char *name, *long_name;
	int type, id;
} av_codec;

typedef struct {
	int type, id;
	uint32_t tag;
	uint8_t *extradata;
	int extradata_size;
} av_parameters;

typedef struct {
	void *buffer;
	int64_t pts, dts;
	uint8_t *data;
	int size;
} av_packet;

typedef struct {
	uint8_t *data[8];
	int linesize[8];
	float **planes;
	int width, height, samples, format;
} av_frame;

typedef struct {
	int order, channels;
	uint64_t mask;
	void *opaque;
} av_layout;

#define AV_FUNCTIONS(F)                                                      \
	F(av_codec *, avcodec_find_decoder_by_name, const char *)                \
	F(void *, avcodec_alloc_context3, const av_codec *)                      \
	F(void, avcodec_free_context, void **)                                   \
	F(av_parameters *, avcodec_parameters_alloc, void)                       \
	F(void, avcodec_parameters_free, av_parameters **)                       \
	F(int, avcodec_parameters_to_context, void *, const av_parameters *)     \
	F(int, avcodec_open2, void *, const av_codec *, void *)                  \
	F(int, avcodec_send_packet, void *, const av_packet *)                   \
	F(int, avcodec_receive_frame, void *, av_frame *)                        \
	F(av_packet *, av_packet_alloc, void)                                    \
	F(int, av_new_packet, av_packet *, int)                                  \
	F(void, av_packet_unref, av_packet *)                                    \
	F(void, av_packet_free, av_packet **)                                    \
	F(av_frame *, av_frame_alloc, void)                                      \
	F(void, av_frame_free, av_frame **)                                      \
	F(int, av_opt_set_int, void *, const char *, int64_t, int)               \
	F(int, av_opt_get_int, void *, const char *, int, int64_t *)             \
	F(int, av_opt_get_chlayout, void *, const char *, int, av_layout *)      \
	F(void, av_channel_layout_uninit, av_layout *)                           \
	F(void, av_log_set_level, int)

typedef struct {
#define F(result, name, ...) result (*name)(__VA_ARGS__);
	AV_FUNCTIONS(F)
#undef F
} av_library;

typedef struct {
	av_library av;
	void *context;
	av_packet *packet;
	av_frame *frame;
	int channels;
	int64_t rate;
} av_decoder;

// Returns NULL, or why it failed.
const char *caliban_av_load(av_library *av, const char *path);
// These return 0 or a negative code of FFmpeg's.
int caliban_av_open(av_decoder *d, const char *name, uint8_t *extradata, int size, int block_align);
int caliban_av_send(av_decoder *d, const uint8_t *data, int size);
int caliban_av_receive(av_decoder *d);
void caliban_av_close(av_decoder *d);
