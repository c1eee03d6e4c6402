#!/bin/sh
# Makes the test streams with FFmpeg 5.1: a fifth of a second, in which channel n is a sine of 300(n+1) Hz at half of full scale.
cd "$(dirname "$0")" || exit
tones() {
    layout=$1 channels=$2
    shift 2
    signal=$(seq -s '|' -f '0.5*sin(2*PI*%g*t)' 300 300 $((300 * channels)))
    ffmpeg -v error -y -f lavfi -i "aevalsrc=$signal:c=$layout:s=48000:d=0.2" -bitexact "$@"
}
tones stereo 2 -b:a 128k -id3v2_version 0 stereo.mp3
tones stereo 2 -b:a 192k -aac_coder fast -aac_pns 0 -aac_is 0 stereo.aac
tones stereo 2 -b:a 128k -c:a libopus stereo.opus
tones 5.1 6 -b:a 256k -c:a libopus -mapping_family 1 surround.opus
tones mono 1 -b:a 64k -ar 24000 -id3v2_version 0 mono24k.mp3
