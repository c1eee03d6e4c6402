package format

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/caliban-hle/caliban/host/vulkan"
)

// Vulkan's names spell a format out, so Khronos' header can check the table's numbers.
func TestHostFormatsHaveTheSameBits(t *testing.T) {
	header, err := os.ReadFile("/usr/include/vulkan/vulkan_core.h")
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	names := map[string]string{}
	for _, m := range regexp.MustCompile(`VK_FORMAT_(\w+) = (\d+),`).FindAllStringSubmatch(string(header), -1) {
		names[m[2]] = m[1]
	}
	want := map[vulkan.Format]string{Depth16: "D16_UNORM", Depth32: "D32_SFLOAT", Depth32Stencil: "D32_SFLOAT_S8_UINT"}
	for _, info := range infos {
		for i := 0; info != nil && i < len(info.Hosts); i++ {
			want[info.Hosts[i].Format] = spell(info, info.Hosts[i].Order)
		}
	}
	for f, name := range want {
		if got := names[fmt.Sprint(f)]; got != name {
			t.Errorf("VkFormat %d is %s, want %s", f, got, name)
		}
	}
}

func spell(info *Info, order string) string {
	odd := map[string]string{
		"5_9_9_9_FLOAT": "E5B9G9R9_UFLOAT_PACK32", "10_11_11_FLOAT": "B10G11R11_UFLOAT_PACK32", "BC1_UNORM": "BC1_RGBA_UNORM_BLOCK",
		"BC1_SRGB": "BC1_RGBA_SRGB_BLOCK", "BC6U_FLOAT": "BC6H_UFLOAT_BLOCK", "BC6S_FLOAT": "BC6H_SFLOAT_BLOCK",
	}
	if name, ok := odd[info.String()]; ok {
		return name
	}
	if info.Shift != 0 {
		return info.String() + "_BLOCK"
	}
	widths, suffix := strings.Split(info.Layout, "_"), "_"+strings.Replace(numberNames[info.Number], "FLOAT", "SFLOAT", 1)
	var channels []string
	for i, channel := range order {
		channels = append(channels, string(channel)+widths[len(widths)-1-i])
	}
	if !slices.Contains([]string{"8", "16", "32"}, widths[0]) {
		slices.Reverse(channels) // a packed format's name starts with its highest bits
		suffix += fmt.Sprint("_PACK", 8*info.Bytes)
	}
	return strings.Join(channels, "") + suffix
}

func TestOnes(t *testing.T) {
	for _, c := range []struct {
		format       Format
		alphaFirst   bool
		color, alpha [4]uint32
	}{
		{RGB10A2, false, [4]uint32{0x3fffffff}, [4]uint32{0xc0000000}},
		{RGBA8 + 1, true, [4]uint32{0x7f7f7f00}, [4]uint32{0x7f}},
		{RGBA16Float, false, [4]uint32{0x3c003c00, 0x3c00}, [4]uint32{0, 0x3c000000}},
		{36, false, [4]uint32{0x781e03c0}, [4]uint32{}},
	} {
		if color, alpha := c.format.Info().Ones(c.alphaFirst); color != c.color || alpha != c.alpha {
			t.Errorf("%v: %#x and %#x", c.format.Info(), color, alpha)
		}
	}
}
