def test_calls_follow_packages_embedding_and_interfaces(check_edges):
    index = check_edges({
        "go.mod": "module example.com/shop\n",
        "vendor/modules.txt": "# example.com/pad v1.0.0\nexample.com/pad\n",
        "vendor/example.com/pad/pad.go": "package pad\nfunc Left() {}\n",
        "store/v2/types.go": """package store
type Header map[string]string
type Base struct { Header Header }
type Disk struct { *Base }
type Saver interface { Save() }
""",
        "store/v2/disk.go": """package store
func (h Header) Get() {}
func (b *Base) Save() {}
func Open() ([]*Disk, error) { return nil, nil }
func First[T any](items T) {}
""",
        "main.go": """package main
import (
    "example.com/pad"
    "example.com/shop/store/v2"
    "net/http"
)
func pay(w http.ResponseWriter, r *http.Request) {}
func run(saver store.Saver) {
    disks, err := store.Open()  // => Open
    for _, disk := range disks {
        if disk := disk.Header; err == nil {
            disk.Get()  // => Header.Get
        }
        disk.Save()  // => Base.Save
    }
    saver.Save()  // => Saver.Save Base.Save?
    switch s := saver.(type) {
    case *store.Disk:
        s.Header.Get()  // => Header.Get
    }
    store.First[int](1)  // => First
    pad.Left()  // => Left
    http.Get("/")
}
func main() {
    http.Handle("/pay", auth(pay))  // => pay?
}
""",
    })  # fmt: skip

    assert {d.name: (d.entry, d.guards) for d in index.entry_points} == {
        "pay": ("route /pay", ("auth",)),
        "main": ("main", ()),
    }
