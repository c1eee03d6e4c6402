package render

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"github.com/caliban-hle/caliban/internal/gpu/diskcache"
	"github.com/caliban-hle/caliban/internal/gpu/pm4"
	"github.com/caliban-hle/caliban/shadercore"
)

const (
	shaderCacheBytes, pipelineCacheBytes = 512 << 20, 1 << 30
	// maxStoredVariants is how many of a family's latest modules are kept on disk.
	maxStoredVariants = 64
	// pipelineSaveInterval bounds what a kill loses.
	pipelineSaveInterval = 10 * time.Second
)

// store is the library's part on disk.
type store struct {
	dir                string
	shaders, pipelines *diskcache.Cache
	warn               sync.Once
	quit               chan struct{}
	saver              sync.WaitGroup
}

// storedModule is a module as an entry holds it.
type storedModule struct {
	Shader  *shadercore.Shader
	Address uint64
	Words   []byte
}

func (l *library) openStore(dir string) error {
	s := &l.store
	if s.dir = dir; dir == "" {
		return nil
	}
	s.shaders = diskcache.New(filepath.Join(dir, "shaders"), fmt.Sprint(diskcache.Build(), l.target), shaderCacheBytes)
	// The driver finds a pipeline by its modules, so its cache outlives a build.
	s.pipelines = diskcache.New(filepath.Join(dir, "pipelines"), l.device.Driver, pipelineCacheBytes)
	if l.device.CachePipelines(s.pipelines.Get(l.device.Name)) != nil {
		if err := l.device.CachePipelines(nil); err != nil {
			return err
		}
	}
	s.quit = make(chan struct{})
	s.saver.Go(l.savePipelines)
	return nil
}

func (l *library) closeStore() {
	if l.store.quit != nil {
		close(l.store.quit)
		l.store.saver.Wait()
	}
}

func (l *library) savePipelines() {
	for saved, open := 0, true; open; {
		select {
		case _, open = <-l.store.quit:
		case <-time.After(pipelineSaveInterval):
		}
		if made := l.statistics().Pipelines; made != saved {
			data, err := l.device.PipelineCacheData()
			if saved = made; err == nil {
				err = l.store.pipelines.Put(l.device.Name, data)
			}
			l.warnUnsaved(err)
		}
	}
}

func (l *library) warnUnsaved(err error) {
	if err != nil {
		l.store.warn.Do(func() { l.log.Warn().Err(err).Msg("compiled shaders are not being saved") })
	}
}

func (l *library) loadFamily(key *familyKey) (modules []*module) {
	var stored []storedModule
	if l.store.shaders == nil {
		return nil
	}
	if data := l.store.shaders.Get(fmt.Sprint(*key)); data == nil || gob.NewDecoder(bytes.NewReader(data)).Decode(&stored) != nil {
		return nil
	}
	for _, s := range stored {
		modules = append(modules, &module{Shader: s.Shader, address: s.Address, words: asWords(s.Words)})
	}
	l.count(func(s *ShaderStats) { s.Loaded += len(modules) })
	return modules
}

// saveLater keeps the disk out of a draw's way. The caller holds the family's lock.
func (l *library) saveLater(key *familyKey, f *family) {
	if l.store.shaders == nil || f.unsaved {
		return
	}
	f.unsaved = true
	l.preparer.add(saving, func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.unsaved = false
		l.saveFamily(key, f.modules)
	})
}

func (l *library) saveFamily(key *familyKey, modules []*module) {
	var stored []storedModule
	for _, m := range modules[max(0, len(modules)-maxStoredVariants):] {
		stored = append(stored, storedModule{m.Shader, m.address, pm4.Bytes(m.words)})
	}
	var data bytes.Buffer
	err := gob.NewEncoder(&data).Encode(stored)
	if err == nil {
		err = l.store.shaders.Put(fmt.Sprint(*key), data.Bytes())
	}
	l.warnUnsaved(err)
}
