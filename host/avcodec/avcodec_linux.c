#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#include "avcodec.h"

enum { LOG_QUIET = -8, PLANAR_FLOAT = 8 };

const char *caliban_av_load(av_library *av, const char *path) {
	void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
	if (!library)
		return dlerror();
	// libavutil's functions are found too, as those of a dependency.
#define F(result, name, ...)                 \
	if (!(av->name = dlsym(library, #name))) \
		return dlerror();
	AV_FUNCTIONS(F)
#undef F
	av->av_log_set_level(LOG_QUIET);
	return NULL;
}

int caliban_av_open(av_decoder *d, const char *name, uint8_t *extradata, int size, int block_align) {
	av_library *av = &d->av;
	av_codec *codec = av->avcodec_find_decoder_by_name(name);
	if (!codec)
		return -ENOENT;
	av_parameters *p = av->avcodec_parameters_alloc();
	d->context = av->avcodec_alloc_context3(codec);
	d->packet = av->av_packet_alloc();
	d->frame = av->av_frame_alloc();
	int status = -ENOMEM;
	if (p && d->context && d->packet && d->frame) {
		p->type = codec->type, p->id = codec->id, p->extradata = extradata, p->extradata_size = size;
		status = av->avcodec_parameters_to_context(d->context, p);
		p->extradata = NULL; // the context has its own copy
	}
	av->avcodec_parameters_free(&p);
	if (status >= 0)
		status = av->av_opt_set_int(d->context, "block_align", block_align, 0);
	return status < 0 ? status : av->avcodec_open2(d->context, codec, NULL);
}

int caliban_av_send(av_decoder *d, const uint8_t *data, int size) {
	int status = d->av.av_new_packet(d->packet, size); // with the padding that decoders read into
	if (status < 0)
		return status;
	memcpy(d->packet->data, data, size);
	status = d->av.avcodec_send_packet(d->context, d->packet);
	d->av.av_packet_unref(d->packet);
	return status;
}

int caliban_av_receive(av_decoder *d) {
	av_layout layout = {0};
	int status = d->av.avcodec_receive_frame(d->context, d->frame);
	if (status >= 0)
		status = d->av.av_opt_get_chlayout(d->context, "ch_layout", 0, &layout);
	if (status < 0)
		return status;
	d->channels = layout.channels;
	d->av.av_channel_layout_uninit(&layout);
	return d->frame->format == PLANAR_FLOAT ? d->av.av_opt_get_int(d->context, "ar", 0, &d->rate) : -ENOTSUP;
}

void caliban_av_close(av_decoder *d) {
	d->av.avcodec_free_context(&d->context);
	d->av.av_packet_free(&d->packet);
	d->av.av_frame_free(&d->frame);
}
