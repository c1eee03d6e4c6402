// Package vulkan is the project's one Vulkan binding: a typed layer over Khronos' C headers.
//
// The loader library is opened at run time, so a program that never calls [Open] needs no driver.
// Vulkan's own rules on lifetimes and on use from several threads apply, except that
// [Device.Submit] may be called from any goroutine. Destroy each object before its device.
package vulkan

/*
#cgo LDFLAGS: -ldl
#include "loader.h"
*/
import "C"

import (
	"fmt"
	"runtime"
	"sync"
	"unsafe"
)

// Result is a Vulkan status other than success.
type Result int32

// The results that callers act on.
const (
	Timeout               Result = C.VK_TIMEOUT
	ErrOutOfHostMemory    Result = C.VK_ERROR_OUT_OF_HOST_MEMORY
	ErrOutOfDeviceMemory  Result = C.VK_ERROR_OUT_OF_DEVICE_MEMORY
	ErrOutOfPoolMemory    Result = C.VK_ERROR_OUT_OF_POOL_MEMORY
	ErrDeviceLost         Result = C.VK_ERROR_DEVICE_LOST
	ErrExtensionMissing   Result = C.VK_ERROR_EXTENSION_NOT_PRESENT
	ErrIncompatibleDriver Result = C.VK_ERROR_INCOMPATIBLE_DRIVER
)

var resultText = map[Result]string{
	Timeout:               "timed out",
	ErrOutOfHostMemory:    "out of host memory",
	ErrOutOfDeviceMemory:  "out of device memory",
	ErrOutOfPoolMemory:    "out of pool memory",
	ErrDeviceLost:         "device lost",
	ErrExtensionMissing:   "an extension is missing",
	ErrIncompatibleDriver: "no usable Vulkan driver is installed",

	C.VK_ERROR_INITIALIZATION_FAILED:   "initialization failed",
	C.VK_ERROR_LAYER_NOT_PRESENT:       "the validation layer is not installed",
	C.VK_ERROR_FEATURE_NOT_PRESENT:     "a feature is missing",
	C.VK_ERROR_FORMAT_NOT_SUPPORTED:    "format not supported",
	C.VK_ERROR_INVALID_EXTERNAL_HANDLE: "the driver refused the external memory",
}

func (r Result) Error() string {
	if text, ok := resultText[r]; ok {
		return text
	}
	return fmt.Sprintf("VkResult %d", int32(r))
}

// check turns the result of a call into an error that wraps a Result.
func check(call string, r C.VkResult) error {
	if r == C.VK_SUCCESS {
		return nil
	}
	return fmt.Errorf("%s: %w", call, Result(r))
}

var load = sync.OnceValue(func() error {
	runtime.LockOSThread() // dlerror's text belongs to the thread
	defer runtime.UnlockOSThread()
	if problem := C.caliban_vk_load(); problem != nil {
		return fmt.Errorf("cannot load Vulkan: %s", C.GoString(problem))
	}
	return nil
})

// pins keeps Go memory in place while a Vulkan structure points to it. Defer its Unpin.
type pins = runtime.Pinner

// pin returns v, ready to be stored in a structure that is passed to C.
func pin[T any](p *pins, v *T) *T {
	p.Pin(v)
	return v
}

// pinSlice is pin for the elements of a slice, which may be empty.
func pinSlice[T any](p *pins, s []T) *T {
	if len(s) == 0 {
		return nil
	}
	return pin(p, &s[0])
}

// chain puts a structure at the head of a pNext chain.
func chain[T any](p *pins, head *unsafe.Pointer, v *T) *T {
	base := (*C.VkBaseOutStructure)(unsafe.Pointer(pin(p, v)))
	base.pNext, *head = (*C.VkBaseOutStructure)(*head), unsafe.Pointer(base)
	return v
}

func pinString(p *pins, s string) *C.char {
	return (*C.char)(unsafe.Pointer(pinSlice(p, append([]byte(s), 0))))
}

func pinStrings(p *pins, list []string) **C.char {
	pointers := make([]*C.char, len(list))
	for i, s := range list {
		pointers[i] = pinString(p, s)
	}
	return pinSlice(p, pointers)
}

// enumerate calls one of the functions that first count and then fill an array.
func enumerate[T any](call string, f func(count *C.uint32_t, items *T) C.VkResult) ([]T, error) {
	var count C.uint32_t
	if err := check(call, f(&count, nil)); err != nil || count == 0 {
		return nil, err
	}
	items := make([]T, count)
	err := check(call, f(&count, &items[0]))
	return items[:count], err
}
