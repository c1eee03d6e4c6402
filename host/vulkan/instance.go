package vulkan

// #include "loader.h"
import "C"

import (
	"errors"
	"runtime/cgo"
	"slices"
	"sync"
	"unsafe"
)

// instance is a VkInstance with its validation messages.
type instance struct {
	handle    C.VkInstance
	messenger C.VkDebugUtilsMessengerEXT
	log       *messageLog
	logHandle *cgo.Handle
	pinned    pins
}

// loading guards the table of entry points, which each new instance may add to.
var loading sync.Mutex

func newInstance(o *Options) (*instance, error) {
	if err := load(); err != nil {
		return nil, err
	}
	var layers []string
	extensions := slices.Clone(o.InstanceExtensions)
	if o.Validate {
		layers = append(layers, "VK_LAYER_KHRONOS_validation")
		extensions = append(extensions, C.VK_EXT_DEBUG_UTILS_EXTENSION_NAME)
	}
	var p pins
	defer p.Unpin()
	info := C.VkInstanceCreateInfo{
		sType: C.VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
		pApplicationInfo: pin(&p, &C.VkApplicationInfo{
			sType:            C.VK_STRUCTURE_TYPE_APPLICATION_INFO,
			pApplicationName: pinString(&p, "Caliban"),
			apiVersion:       C.uint32_t(Version13),
		}),
		enabledLayerCount:       C.uint32_t(len(layers)),
		ppEnabledLayerNames:     pinStrings(&p, layers),
		enabledExtensionCount:   C.uint32_t(len(extensions)),
		ppEnabledExtensionNames: pinStrings(&p, extensions),
	}
	var handle C.VkInstance
	if err := check("vkCreateInstance", C.vkCreateInstance(&info, nil, &handle)); err != nil {
		return nil, err
	}
	loading.Lock()
	C.caliban_vk_load_extensions(handle)
	loading.Unlock()

	in := &instance{handle: handle, log: new(messageLog)}
	if o.Validate {
		if err := in.listen(); err != nil {
			in.destroy()
			return nil, err
		}
	}
	return in, nil
}

func (in *instance) listen() error {
	in.logHandle = pin(&in.pinned, new(cgo.NewHandle(in.log)))
	info := C.VkDebugUtilsMessengerCreateInfoEXT{
		sType:           C.VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
		messageSeverity: C.VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
		messageType:     C.VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
		pfnUserCallback: C.PFN_vkDebugUtilsMessengerCallbackEXT(C.caliban_vk_message),
		pUserData:       unsafe.Pointer(in.logHandle),
	}
	var messenger C.VkDebugUtilsMessengerEXT
	err := check("vkCreateDebugUtilsMessengerEXT", C.vkCreateDebugUtilsMessengerEXT(in.handle, &info, nil, &messenger))
	in.messenger = messenger
	return err
}

func (in *instance) destroy() {
	if in.messenger != nil {
		C.vkDestroyDebugUtilsMessengerEXT(in.handle, in.messenger, nil)
	}
	C.vkDestroyInstance(in.handle, nil)
	if in.logHandle != nil {
		in.logHandle.Delete()
		in.pinned.Unpin()
	}
}

// messageLog collects what the validation layer reports, from any thread.
type messageLog struct {
	mu     sync.Mutex
	errors []error
}

//export calibanVulkanMessage
func calibanVulkanMessage(handle C.uintptr_t, text *C.char) {
	const limit = 32 // one mistake is often repeated for every draw
	log := cgo.Handle(handle).Value().(*messageLog)
	log.mu.Lock()
	defer log.mu.Unlock()
	if len(log.errors) < limit {
		log.errors = append(log.errors, errors.New(C.GoString(text)))
	}
}

func (l *messageLog) take() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	err := errors.Join(l.errors...)
	l.errors = nil
	return err
}
