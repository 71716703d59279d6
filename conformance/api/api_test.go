package api_test

import (
	"flag"
	"fmt"
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

const record = "api.txt"

var update = flag.Bool("update", false, "add new names to "+record+"; none is ever removed")

func TestExportedNamesAreKept(t *testing.T) {
	text, err := os.ReadFile(record)
	if err != nil {
		t.Fatal(err)
	}
	recorded, current := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' }), exported(t)
	for _, line := range without(recorded, current) {
		t.Errorf("programs may use this, and it is gone or changed: %s", line)
	}
	added := slices.DeleteFunc(without(current, recorded), isNotForOutsideUse)
	if *update {
		all := slices.Sorted(slices.Values(slices.Concat(recorded, added)))
		if err := os.WriteFile(record, []byte(strings.Join(all, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
		return
	}
	for _, line := range added {
		t.Errorf("this is new; unexport it, or promise it with -update: %s", line)
	}
}

// closed are the packages that only this module is meant to use. What they exported in the first
// release keeps compiling, and nothing more is promised.
var closed = []string{"exec", "planner", "iceberg/datafile"}

func isNotForOutsideUse(line string) bool {
	dir, _, _ := strings.Cut(line, ":")
	return slices.Contains(closed, dir)
}

func without(lines, others []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
}

// exported describes each name that another module can use, in a line.
func exported(t *testing.T) (lines []string) {
	module, positions, packages := os.DirFS("../.."), token.NewFileSet(), map[string][]*ast.File{}
	err := fs.WalkDir(module, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (entry.Name()[0] == '.' || slices.Contains([]string{"internal", "testdata", "conformance", "examples"}, entry.Name())):
			return fs.SkipDir
		case !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(positions, "../../"+name, nil, parser.SkipObjectResolution)
		if err != nil || file.Name.Name == "main" {
			return err
		}
		packages[path.Dir(name)] = append(packages[path.Dir(name)], file)
		lines = append(lines, path.Dir(name)+": package")
		for _, declaration := range file.Decls {
			for _, line := range describe(declaration) {
				lines = append(lines, path.Dir(name)+": "+line)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	for dir, files := range packages {
		lines = append(lines, constantValues(t, dir, positions, files)...)
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

// constantValues gives each exported constant a line with its value, which a reordered iota would change.
func constantValues(t *testing.T, dir string, positions *token.FileSet, files []*ast.File) (lines []string) {
	// Without its imports a package has many errors, but its constants can be worked out.
	config := types.Config{IgnoreFuncBodies: true, Error: func(error) {}}
	checked, _ := config.Check(dir, positions, files, nil)
	for _, name := range checked.Scope().Names() {
		c, ok := checked.Scope().Lookup(name).(*types.Const)
		if !ok || !c.Exported() {
			continue
		}
		line := fmt.Sprintf("%s: value %s = %s", dir, name, c.Val().ExactString())
		if c.Val().Kind() == constant.Unknown && !isNotForOutsideUse(line) {
			t.Errorf("the value of %s.%s depends on another package, so it cannot be recorded", dir, name)
		}
		lines = append(lines, line)
	}
	return lines
}

func describe(declaration ast.Decl) (lines []string) {
	switch d := declaration.(type) {
	case *ast.FuncDecl:
		receiver := ""
		if d.Recv != nil {
			receiver = types.ExprString(d.Recv.List[0].Type) + "."
		}
		if d.Name.IsExported() && (receiver == "" || token.IsExported(strings.TrimPrefix(receiver, "*"))) {
			lines = append(lines, "func "+receiver+d.Name.Name+signature(d.Type))
		}
	case *ast.GenDecl:
		for _, spec := range d.Specs {
			switch s := spec.(type) {
			case *ast.ValueSpec:
				for _, name := range s.Names {
					if name.IsExported() {
						lines = append(lines, strings.TrimSpace(fmt.Sprint(d.Tok, " ", name, " ", typeText(s.Type))))
					}
				}
			case *ast.TypeSpec:
				if s.Name.IsExported() {
					lines = append(lines, describeType(s)...)
				}
			}
		}
	}
	return lines
}

// describeType gives a struct's fields a line each, since more may be added. An interface is one line, since
// another method would break those who implement it.
func describeType(s *ast.TypeSpec) []string {
	head := "type " + s.Name.Name + typeParameters(s.TypeParams) + " "
	if s.Assign.IsValid() {
		head += "= "
	}
	switch t := s.Type.(type) {
	case *ast.StructType:
		lines := []string{head + "struct"}
		for _, field := range t.Fields.List {
			if len(field.Names) == 0 && token.IsExported(path.Ext("." + strings.TrimPrefix(typeText(field.Type), "*"))[1:]) {
				lines = append(lines, "embedded "+s.Name.Name+" "+typeText(field.Type))
			}
			for _, name := range field.Names {
				if name.IsExported() {
					lines = append(lines, "field "+s.Name.Name+"."+name.Name+" "+typeText(field.Type))
				}
			}
		}
		return lines
	case *ast.InterfaceType:
		var methods []string
		for _, method := range t.Methods.List {
			switch {
			case len(method.Names) == 0:
				methods = append(methods, typeText(method.Type))
			case method.Names[0].IsExported():
				methods = append(methods, method.Names[0].Name+signature(method.Type.(*ast.FuncType)))
			}
		}
		slices.Sort(methods)
		return []string{head + "interface{" + strings.Join(methods, "; ") + "}"}
	}
	return []string{head + typeText(s.Type)}
}

func typeText(t ast.Expr) string {
	if t == nil {
		return ""
	}
	if function, ok := t.(*ast.FuncType); ok {
		return "func" + signature(function)
	}
	return types.ExprString(t)
}

// signature leaves out the names of parameters, on which no caller depends.
func signature(f *ast.FuncType) string {
	return strings.TrimSuffix(typeParameters(f.TypeParams)+"("+typeList(f.Params)+") ("+typeList(f.Results)+")", " ()")
}

func typeParameters(list *ast.FieldList) string {
	if list == nil {
		return ""
	}
	return "[" + typeList(list) + "]"
}

func typeList(list *ast.FieldList) string {
	var texts []string
	for i := 0; list != nil && i < len(list.List); i++ {
		texts = append(texts, slices.Repeat([]string{typeText(list.List[i].Type)}, max(1, len(list.List[i].Names)))...)
	}
	return strings.Join(texts, ", ")
}
