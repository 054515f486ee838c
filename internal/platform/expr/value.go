package expr

import (
	"errors"
	"reflect"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"github.com/tidwall/gjson"
)

// Values returns the JSON of a variable. It is asked only for those that an expression reads.
type Values func(variable string) string

// node is a shape as CEL knows it.
type node struct {
	*Shape
	celType *types.Type
	item    *node
	members map[string]*node
}

// provider teaches CEL the objects of a scope, each named by its path.
type provider struct {
	types.Provider
	objects map[string]*node
}

func (p provider) add(path string, shape *Shape) *node {
	n := &node{Shape: shape}
	switch shape.Kind {
	case List:
		n.item = p.add(path+"[]", shape.Item)
		n.celType = cel.ListType(n.item.celType)
	case Object:
		// With the path alone for a name, CEL would take a variable for its own type.
		n.celType, n.members = cel.ObjectType("<"+path+">"), map[string]*node{}
		for i, field := range shape.Fields {
			n.members[field.Name] = p.add(path+"."+field.Name, &shape.Fields[i].Shape)
		}
		p.objects[n.celType.TypeName()] = n
	default:
		n.celType = map[Kind]*types.Type{
			Bool: cel.BoolType, Int: cel.IntType, Double: cel.DoubleType, Text: cel.StringType, Time: cel.TimestampType, Any: cel.DynType,
		}[shape.Kind]
	}
	return n
}

// FindStructType implements types.Provider.
func (p provider) FindStructType(name string) (*types.Type, bool) {
	if n := p.objects[name]; n != nil {
		return types.NewTypeTypeWithParam(n.celType), true
	}
	return nil, false
}

// FindStructFieldType implements types.Provider. Without a getter, CEL reads the field through object.Get.
func (p provider) FindStructFieldType(name, field string) (*types.FieldType, bool) {
	if n := p.objects[name]; n != nil && n.members[field] != nil {
		return &types.FieldType{Type: n.members[field].celType}, true
	}
	return nil, false
}

// read gives a value that is missing, or of another type, as the zero of its kind.
func (n *node) read(value gjson.Result) ref.Val {
	switch n.Kind {
	case Bool:
		return types.Bool(value.Type == gjson.True)
	case Int:
		return types.Int(value.Int())
	case Double:
		return types.Double(value.Float())
	case Text:
		return types.String(value.Str)
	case Time:
		return types.Timestamp{Time: value.Time()}
	case List:
		var items []ref.Val
		for _, item := range value.Array() {
			items = append(items, n.item.read(item))
		}
		return types.NewRefValList(types.DefaultTypeAdapter, items)
	case Object:
		return object{n, value.Raw}
	default:
		return types.DefaultTypeAdapter.NativeToValue(value.Value())
	}
}

// object is a JSON object, of which only the members that are asked for are read.
type object struct {
	*node
	json string
}

// Get implements traits.Indexer.
func (o object) Get(field ref.Val) ref.Val {
	name, _ := field.(types.String)
	if member := o.members[string(name)]; member != nil {
		return member.read(gjson.Get(o.json, string(name)))
	}
	return types.NewErr("no such field: %v", field)
}

// IsSet implements traits.FieldTester.
func (o object) IsSet(field ref.Val) ref.Val {
	name, _ := field.(types.String)
	return types.Bool(o.members[string(name)] != nil && gjson.Get(o.json, string(name)).Type != gjson.Null)
}

// ConvertToNative implements ref.Val.
func (object) ConvertToNative(reflect.Type) (any, error) {
	return nil, errors.New("an object cannot be converted")
}

// ConvertToType implements ref.Val.
func (o object) ConvertToType(to ref.Type) ref.Val {
	if to == types.TypeType {
		return o.celType
	}
	return types.NewErr("an object cannot be converted")
}

// Equal implements ref.Val.
func (o object) Equal(other ref.Val) ref.Val { return types.Bool(other == o) }

// Type implements ref.Val.
func (o object) Type() ref.Type { return o.celType }

// Value implements ref.Val.
func (o object) Value() any { return o }

type activation struct {
	variables map[string]*node
	values    Values
}

// ResolveName implements cel.Activation.
func (a activation) ResolveName(name string) (any, bool) {
	if n := a.variables[name]; n != nil {
		return n.read(gjson.Parse(a.values(name))), true
	}
	return nil, false
}

// Parent implements cel.Activation.
func (activation) Parent() cel.Activation { return nil }
