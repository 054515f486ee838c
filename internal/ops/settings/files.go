package settings

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/input"
)

// Files is settings read from files named KIND/NAME.yaml, .yml or .json.
type Files struct {
	Documents []Document
	paths     []string
}

// ReadPath reads one such file, or all below a folder.
func ReadPath(name string) (Files, error) {
	absolute, err := filepath.Abs(name)
	if err != nil {
		return Files{}, err
	}
	info, err := os.Stat(name)
	if err != nil {
		return Files{}, err
	}
	if info.IsDir() {
		return ReadFS(os.DirFS(name), name, filepath.Base(absolute))
	}
	var files Files
	folder := filepath.Dir(name)
	err = files.add(os.DirFS(folder), folder, filepath.Base(filepath.Dir(absolute)), filepath.Base(name))
	return files, err
}

// ReadFS reads all such files of a tree. Errors show paths below shownAs; files at the top of
// the tree are of the kind topKind. Hidden and other files are passed over.
func ReadFS(tree fs.FS, shownAs, topKind string) (Files, error) {
	var files Files
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		hidden := name != "." && strings.HasPrefix(path.Base(name), ".")
		switch {
		case err != nil:
			return err
		case hidden && entry.IsDir():
			return fs.SkipDir
		case hidden || entry.IsDir() || !slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(path.Ext(name))):
			return nil
		}
		return files.add(tree, shownAs, topKind, name)
	})
	if err == nil && len(files.Documents) == 0 {
		err = fmt.Errorf("%s holds no settings; they are files named KIND/NAME.yaml", shownAs)
	}
	return files, err
}

func (f *Files) add(tree fs.FS, shownAs, topKind, name string) error {
	shown := filepath.Join(shownAs, filepath.FromSlash(name))
	file, err := tree.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	value, err := input.Read(name, file)
	if err == nil {
		err = checkSyntax(value)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", shown, err)
	}
	key := Key{Kind: path.Base(path.Dir(name)), Name: strings.TrimSuffix(path.Base(name), path.Ext(name))}
	if key.Kind == "." {
		key.Kind = topKind
	}
	f.Documents, f.paths = append(f.Documents, Document{key, value}), append(f.paths, shown)
	return nil
}

// checkSyntax finds a JSON file's mistakes while they can still be given a line.
func checkSyntax(value input.Raw) error {
	err := json.Unmarshal(value, new(jsontext.Value))
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("line %d: %w", 1+bytes.Count(value[:syntax.ByteOffset], []byte("\n")), syntax.Err)
	}
	return err
}

// Blame rewrites an error about a bundle of these documents to name the file and its field.
func (f *Files) Blame(err error) error {
	refusal, ok := errors.AsType[*fault.Error](err)
	if !ok {
		return err
	}
	for i, shown := range f.paths {
		if field, ours := strings.CutPrefix(refusal.Field, fault.Item("settings", i)); ours {
			inFile := *refusal
			inFile.Field = strings.TrimPrefix(strings.TrimPrefix(field, ".value"), ".")
			return fmt.Errorf("%s: %w", shown, &inFile)
		}
	}
	return err
}

// Export writes each setting to dir/KIND/NAME.yaml.
func Export(dir string, all []Setting) error {
	for _, setting := range all {
		text, err := input.ToYAML(setting.Value)
		if err != nil {
			return fmt.Errorf("write %s as YAML: %w", setting.Key, err)
		}
		folder := filepath.Join(dir, setting.Kind)
		if err := os.MkdirAll(folder, 0o750); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(folder, setting.Name+".yaml"), text, 0o644); err != nil { //nolint:gosec // Settings hold no secrets, and are meant to be shared.
			return err
		}
	}
	return nil
}

// UnifiedDiff shows changes as they would look in exported files.
func UnifiedDiff(changes []Change) (string, error) {
	var diff strings.Builder
	for _, change := range changes {
		var sides [2][]byte
		for i, value := range []input.Raw{change.Before, change.After} {
			if value == nil {
				continue
			}
			var err error
			if sides[i], err = input.ToYAML(value); err != nil {
				return "", fmt.Errorf("write %s as YAML: %w", change.Key, err)
			}
		}
		diff.WriteString(udiff.Unified("live/"+change.String(), "files/"+change.String(), string(sides[0]), string(sides[1])))
	}
	return diff.String(), nil
}
