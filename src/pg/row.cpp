#include "pg/row.h"

#include <bit>
#include <cstring>

#include "base/text.h"

extern "C" {
#include <utils/datum.h>
}

namespace er::pg {
namespace {

// Packed rows, hashes and stored caches take a value for the first bytes of its Datum, and RowView::integer reads
// integers of every width alike.
static_assert(std::endian::native == std::endian::little && sizeof(Datum) == 8,
              "er_extension needs a little-endian machine with 64-bit pointers");

constexpr size_t aligned(size_t offset) { return (offset + 7) & ~size_t{7}; }
constexpr size_t bitmap_size(size_t columns) { return (columns + 7) / 8; }

// Short texts get the server's one-byte header and need no alignment. All else that is passed by reference is
// aligned; a variable-length value then has at least one zero byte before it, which no such header is.
size_t packed_size_at_most(const Column& column, std::string_view content) {
  return column.by_value ? sizeof(Datum) : sizeof(Datum) + VARHDRSZ + content.size();
}

}  // namespace

Column Column::of(std::string name, Oid type, int32 typmod, std::optional<Oid> collation) {
  Column column{.name = std::move(name), .type = type, .typmod = typmod};
  call([&] {
    get_typlenbyval(type, &column.length, &column.by_value);
    column.collation = collation ? *collation : get_typcollation(type);
    char category = 0;
    bool preferred = false;
    get_type_category_preferred(type, &category, &preferred);
    column.is_text = category == TYPCATEGORY_STRING && column.length == -1;
  });
  return column;
}

Columns columns_of(TupleDesc descriptor) {
  Columns columns;
  columns.reserve(descriptor->natts);
  for (int i = 0; i < descriptor->natts; ++i) {
    const FormData_pg_attribute* attribute = TupleDescAttr(descriptor, i);
    if (attribute->attisdropped) {
      columns.push_back({.name = {}, .length = attribute->attlen, .by_value = attribute->attbyval, .is_dropped = true});
    } else {
      columns.push_back(
          Column::of(NameStr(attribute->attname), attribute->atttypid, attribute->atttypmod, attribute->attcollation));
    }
  }
  return columns;
}

TupleDesc descriptor_of(const Columns& columns) {
  return call([&] {
    TupleDesc descriptor = CreateTemplateTupleDesc(static_cast<int>(columns.size()));
    AttrNumber number = 0;
    for (const Column& column : columns) {
      TupleDescInitEntry(descriptor, ++number, column.name.c_str(), column.type, column.typmod, 0);
      TupleDescInitEntryCollation(descriptor, number, column.collation);
    }
    return descriptor;
  });
}

std::vector<std::string> names_of(std::span<const Column> columns) {
  std::vector<std::string> names;
  for (const Column& column : columns) {
    if (!column.is_dropped) names.push_back(column.name);
  }
  return names;
}

std::optional<size_t> find_column(std::span<const Column> columns, std::string_view name) {
  for (size_t i = 0; i < columns.size(); ++i) {
    if (!columns[i].is_dropped && columns[i].name == name) return i;
  }
  return std::nullopt;
}

size_t require_column(std::span<const Column> columns, std::string_view name, std::string_view owner) {
  if (const auto found = find_column(columns, name)) return *found;
  throw Error(sqlstate::undefined_column, concat(owner, " has no column ", quoted_name(name)),
              suggest(name, names_of(columns), "columns"));
}

RowView deform(TupleTableSlot* slot) {
  if (slot->tts_nvalid < slot->tts_tupleDescriptor->natts) call([&] { slot_getallattrs(slot); });
  return {slot->tts_values, slot->tts_isnull};
}

bool identical(const Column& column, Value a, Value b) {
  if (!a || !b) return !a && !b;
  if (column.by_value) return memcmp(&*a, &*b, column.length) == 0;
  return content_of(column, *a) == content_of(column, *b);
}

Value copy_value(const Column& column, Value value) {
  if (!value || column.by_value) return value;
  return call([&] { return datumCopy(*value, false, column.length); });
}

void pack(std::span<const Column> columns, RowView row, std::string& out) {
  const size_t start = out.size();
  size_t end = start + bitmap_size(columns.size());
  out.resize(end + 24 * columns.size());  // zeroed, and for most rows enough
  for (size_t i = 0; i < columns.size(); ++i) {
    const Column& column = columns[i];
    if (row.nulls[i] || column.is_dropped) continue;
    out[start + i / 8] = static_cast<char>(out[start + i / 8] | (1 << (i % 8)));
    const std::string_view content = content_of(column, row.values[i]);
    if (const size_t needed = end + packed_size_at_most(column, content); needed > out.size()) {
      out.resize(needed + 24 * (columns.size() - i));
    }
    char* bytes = out.data();
    if (column.by_value) {
      memcpy(bytes + end, &row.values[i], sizeof(Datum));
      end += sizeof(Datum);
      continue;
    }
    if (column.is_text && content.size() + VARHDRSZ_SHORT <= VARATT_SHORT_MAX) {
      SET_VARSIZE_SHORT(bytes + end, content.size() + VARHDRSZ_SHORT);
      end += VARHDRSZ_SHORT;
    } else if (column.length == -1) {
      end = aligned(end + 1);
      SET_VARSIZE(bytes + end, content.size() + VARHDRSZ);
      end += VARHDRSZ;
    } else {
      end = aligned(end);
    }
    memcpy(bytes + end, content.data(), content.size());
    end += content.size();
  }
  out.resize(end);
}

void unpack(std::span<const Column> columns, const char* packed, Datum* values, bool* nulls) {
  size_t at = bitmap_size(columns.size());
  for (size_t i = 0; i < columns.size(); ++i) {
    const Column& column = columns[i];
    nulls[i] = (packed[i / 8] & (1 << (i % 8))) == 0;
    if (nulls[i]) {
      values[i] = 0;
    } else if (column.by_value) {
      memcpy(&values[i], packed + at, sizeof(Datum));
      at += sizeof(Datum);
    } else if (column.length == -1) {
      if (packed[at] == 0) at = aligned(at + 1);
      values[i] = PointerGetDatum(packed + at);
      at += VARSIZE_ANY(packed + at);
    } else {
      at = aligned(at);
      values[i] = PointerGetDatum(packed + at);
      at += content_of(column, values[i]).size();
    }
  }
}

RowView unpack_copy(std::span<const Column> columns, std::string_view packed, MemoryContext memory) {
  const size_t values_size = columns.size() * sizeof(Datum);
  auto* values = static_cast<Datum*>(
      call([&] { return MemoryContextAllocHuge(memory, values_size + packed.size() + columns.size()); }));
  char* copy = reinterpret_cast<char*>(values) + values_size;
  auto* nulls = reinterpret_cast<bool*>(std::ranges::copy(packed, copy).out);
  unpack(columns, copy, values, nulls);
  return {values, nulls};
}

}  // namespace er::pg
