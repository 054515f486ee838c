package blob

import (
	"crypto/sha256"
	"path"
	"strings"
)

// Ref names a stored file.
type Ref struct {
	// Name is the SHA-256 of the content in hex, and an extension if the upload had one that is allowed.
	Name string
	// Public files are kept apart, so that a CDN or a bucket policy can expose them alone.
	Public bool
}

func (r Ref) valid() bool {
	extension := path.Ext(r.Name)
	hash := strings.TrimSuffix(r.Name, extension)
	return len(hash) == 2*sha256.Size && strings.Trim(hash, "0123456789abcdef") == "" && extension == extensionOf(r.Name)
}

func (r Ref) area() string {
	if r.Public {
		return "public"
	}
	return "private"
}

func (r Ref) cacheControl() string {
	if r.Public {
		return "public, max-age=31536000, immutable"
	}
	return "private, no-store"
}

// media returns the content type of a file, and whether a browser may show it.
func (r Ref) media() (contentType string, inline bool) { return mediaOf(path.Ext(r.Name)) }

// extensionOf returns the usual spelling of a file's extension, or nothing if it is not allowed.
func extensionOf(filename string) string {
	extension := strings.ToLower(path.Ext(strings.TrimSpace(filename)))
	if extension == ".jpeg" {
		return ".jpg"
	}
	if contentType, _ := mediaOf(extension); contentType == opaque {
		return ""
	}
	return extension
}

const opaque = "application/octet-stream"

// mediaOf is the allow-list. It has nothing that a browser runs, so no HTML, SVG, XML, JavaScript or PDF.
func mediaOf(extension string) (contentType string, inline bool) {
	switch extension {
	case ".png", ".gif", ".webp", ".avif":
		return "image/" + extension[1:], true
	case ".jpg":
		return "image/jpeg", true
	case ".mp3":
		return "audio/mpeg", true
	case ".m4a":
		return "audio/mp4", true
	case ".ogg", ".wav":
		return "audio/" + extension[1:], true
	case ".mp4", ".webm":
		return "video/" + extension[1:], true
	case ".json":
		return "application/json", true
	case ".txt":
		return "text/plain; charset=utf-8", true
	case ".csv":
		return "text/csv; charset=utf-8", false
	case ".xlsx":
		return "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", false
	case ".zip":
		return "application/zip", false
	}
	return opaque, false
}
