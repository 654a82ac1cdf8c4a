/* Joins a block's coders. Each has one output and some inputs, which are numbered through all of
 * them. An input is fed by another coder's output, or by a packed stream of the file. */
#include "coder.h"
#include "header.h"

#define MOST_STREAMS 64 /* of coders, and of inputs, as in 7-Zip */

#define FLAG_ID_BYTES 0x0F
#define FLAG_HAS_STREAM_COUNTS 0x10
#define FLAG_HAS_PROPERTIES 0x20
#define FLAGS_RESERVED 0xC0

typedef struct Node {
    uint64_t method_id;
    VfsReader properties;
    size_t first_input;
    size_t input_count;
    uint64_t size;
    bool feeds_another;
} Node;

typedef struct Feed {
    enum {
        FEED_NONE,
        FEED_CODER,
        FEED_PACKED
    } kind;
    size_t number;
} Feed;

typedef struct Tree {
    BlockShape shape;
    size_t input_count;
    Node nodes[MOST_STREAMS];
    Feed feeds[MOST_STREAMS]; /* of each input */
    VfsExtent packed[MOST_STREAMS];
} Tree;

static VfsStatus too_intricate(const Source *source)
{
    return vfs_fail(source->host, VFS_ERROR_UNSUPPORTED,
                    "the 7z archive combines its methods in a way that is not supported");
}

static VfsStatus read_node(const Source *source, VfsReader *fields, Tree *tree, Node *node)
{
    unsigned flags = vfs_take_u8(fields);
    *node = (Node){.first_input = tree->input_count};
    for (unsigned i = 0; i < (flags & FLAG_ID_BYTES); i++)
        node->method_id = node->method_id << 8 | vfs_take_u8(fields);
    uint64_t input_count = 1;
    uint64_t output_count = 1;
    if (flags & FLAG_HAS_STREAM_COUNTS) {
        input_count = take_number(fields);
        output_count = take_number(fields);
    }
    if (flags & FLAG_HAS_PROPERTIES)
        node->properties = take_part(fields, take_number(fields));
    if (fields->overrun || input_count == 0)
        return header_malformed(source);
    if (node->method_id == METHOD_AES)
        return vfs_fail(source->host, VFS_ERROR_UNSUPPORTED,
                        "an encrypted 7z archive cannot be read");
    if ((flags & FLAGS_RESERVED) || output_count != 1 ||
        input_count > MOST_STREAMS - tree->input_count)
        return too_intricate(source);
    node->input_count = (size_t)input_count;
    while (input_count-- > 0)
        tree->feeds[tree->input_count++] = (Feed){0};
    return VFS_OK;
}

static bool connect(Tree *tree, uint64_t input, Feed feed)
{
    if (input >= tree->input_count || tree->feeds[input].kind != FEED_NONE)
        return false;
    tree->feeds[input] = feed;
    return true;
}

/* All coders but one feed exactly one input, so no loop can be reached from that one. */
static bool read_feeds(VfsReader *fields, Tree *tree)
{
    BlockShape *shape = &tree->shape;
    for (size_t i = 1; i < shape->coder_count; i++) {
        uint64_t input = take_number(fields);
        uint64_t coder = take_number(fields);
        if (coder >= shape->coder_count || tree->nodes[coder].feeds_another ||
            !connect(tree, input, (Feed){FEED_CODER, (size_t)coder}))
            return false;
        tree->nodes[coder].feeds_another = true;
    }
    while (tree->nodes[shape->last_coder].feeds_another)
        shape->last_coder++;

    shape->packed_count = tree->input_count - (shape->coder_count - 1);
    if (shape->packed_count == 1) {
        size_t input = 0;
        while (!connect(tree, input, (Feed){FEED_PACKED, 0}))
            input++;
        return true;
    }
    for (size_t i = 0; i < shape->packed_count; i++)
        if (!connect(tree, take_number(fields), (Feed){FEED_PACKED, i}))
            return false;
    return true;
}

static VfsStatus read_tree(const Source *source, VfsReader *fields, Tree *tree)
{
    uint64_t coder_count = take_number(fields);
    if (coder_count == 0)
        return header_malformed(source);
    if (coder_count > MOST_STREAMS)
        return too_intricate(source);
    tree->shape = (BlockShape){.coder_count = (size_t)coder_count};
    tree->input_count = 0;
    for (size_t i = 0; i < coder_count; i++) {
        VfsStatus status = read_node(source, fields, tree, &tree->nodes[i]);
        if (status != VFS_OK)
            return status;
    }
    if (!read_feeds(fields, tree) || fields->overrun)
        return header_malformed(source);
    return VFS_OK;
}

VfsStatus block_measure(const Source *source, VfsReader *fields, BlockShape *out)
{
    Tree tree;
    VfsStatus status = read_tree(source, fields, &tree);
    if (status == VFS_OK)
        *out = tree.shape;
    return status;
}

/* Recurs at most once for each coder. */
static VfsStatus open_feed(const Tree *tree, Feed feed, Pipeline *pipeline, Decoder **out)
{
    if (feed.kind == FEED_PACKED)
        return pipeline_add_stored(pipeline, tree->packed[feed.number], out);
    const Node *node = &tree->nodes[feed.number];
    Coder coder = {.pipeline = pipeline, .properties = node->properties, .size = node->size};
    VfsStatus status = method_find(pipeline->source, node->method_id, &coder.method);
    if (status != VFS_OK)
        return status;
    if (node->input_count != coder.method->input_count)
        return coder_unsupported(&coder);
    for (size_t i = 0; i < node->input_count; i++) {
        status = open_feed(tree, tree->feeds[node->first_input + i], pipeline, &coder.inputs[i]);
        if (status != VFS_OK)
            return status;
    }
    return coder.method->open(&coder, out);
}

VfsStatus block_open(Header header, const Block *block, Pipeline *pipeline, Decoder **out)
{
    Tree tree = {0};
    VfsReader coders = header_from(header, block->coders_at);
    VfsStatus status = read_tree(pipeline->source, &coders, &tree);
    if (status != VFS_OK)
        return status;
    VfsReader sizes = header_from(header, block->sizes_at);
    for (size_t i = 0; i < tree.shape.coder_count; i++)
        tree.nodes[i].size = take_number(&sizes);
    VfsReader packed_sizes = header_from(header, block->packed_sizes_at);
    uint64_t offset = block->source_offset;
    for (size_t i = 0; i < tree.shape.packed_count; i++) {
        tree.packed[i] = (VfsExtent){offset, take_number(&packed_sizes)};
        offset += tree.packed[i].size;
    }
    return open_feed(&tree, (Feed){FEED_CODER, tree.shape.last_coder}, pipeline, out);
}
